#include "frontend/recipe/Settings.h"

#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Requirements.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::frontend {
const ast::Expr *Settings::find(StringRef Name) const {
  const Setting *Line = Source.setting(Name);
  return Line ? Line->Value : nullptr;
}

Argument Settings::evaluate(const ast::Expr &Written, StringRef Name) {
  Argument Given = E.evaluateFor(Purpose::Setting, Written);
  Given.Name = Name;
  return Given;
}

Argument Settings::read(StringRef Name) {
  if (const ast::Expr *Written = find(Name))
    return evaluate(*Written, Name);
  return {{}, Source.section(ast::Section::Kind::Train)->Where, Name};
}

bool Settings::isBareWord(const ast::Expr &Written) const {
  const auto *Bare = std::get_if<ast::Name>(&Written.Node);
  return Bare && !Source.user().Values.contains(Bare->Text);
}

Argument Settings::require(StringRef Name) {
  Argument Given = read(Name);
  if (Given.isNone())
    fail(Given.Where, "the 'train' block needs '{0}'", Name);
  return Given;
}

std::string Settings::readWord(StringRef Name, ArrayRef<StringRef> Words) {
  const Setting *Line = Source.setting(Name);
  if (!Line)
    return Words.front().str();
  std::string Word;
  if (isBareWord(*Line->Value))
    Word = std::get<ast::Name>(Line->Value->Node).Text;
  else if (Argument Given = read(Name); Given.Value.is<Text>())
    Word = Given.asString();
  else
    Word = print(Given.Value);
  if (!llvm::is_contained(Words, Word))
    fail(Line->Value->Where, "'{0}' must be one of {1}{2}", Name,
         llvm::join(Words, ", "), suggest(Word, Words));
  return Word;
}

int64_t Settings::readBatch() {
  return require("batch").asIntegerIn(1, limits::Batch);
}

std::optional<int64_t> Settings::readNormGroup(int64_t Batch) {
  Argument Given = read("norm_group");
  if (Given.isNone())
    return std::nullopt;
  if (Batch % Given.asIntegerIn(1, Batch) != 0)
    Given.failExpected("a divisor of the batch, " + Twine(Batch));
  return Given.asInteger();
}

RunLength Settings::readLength() {
  Argument Steps = read("steps"), Epochs = read("epochs");
  if (Steps.isNone() && Epochs.isNone())
    fail(Steps.Where, "the 'train' block needs 'steps' or 'epochs'");
  if (!Steps.isNone() && !Epochs.isNone())
    failWithNotes({Epochs.Where, "give 'steps' or 'epochs', not both"},
                  {{Steps.Where, "'steps' is here"}});
  if (!Steps.isNone())
    return {Steps.asIntegerIn(1, limits::Steps), std::nullopt};
  if (Epochs.asNumber() <= 0 || Epochs.asNumber() > limits::Steps)
    Epochs.failExpected("above 0 and at most " + Twine(limits::Steps));
  return {std::nullopt, Epochs.asNumber()};
}

static void requireScalar(Elaborator &E, const Argument &Given,
                          ArrayRef<std::pair<ast::Operator, double>> Limits,
                          StringRef Expected) {
  if (Value Tensor = Given.Value.tensor(); Tensor && nn::rankOf(Tensor) != 0)
    Given.failExpected(Expected);
  requireRange(E, Given, Limits, Expected);
}

Value Settings::readClip() {
  Argument Given = read("clip");
  if (Given.isNone())
    return {};
  requireScalar(E, Given, {{ast::Operator::Greater, 0}}, "one number above 0");
  return toTensor(E, Given, E.builder().getF32Type());
}

Value Settings::readAveragingRate() {
  Argument Given = read("ema");
  if (Given.isNone())
    return {};
  nn::Builder &B = E.builder();
  Value Tensor = Given.Value.tensor();
  requireScalar(E, Given,
                {{ast::Operator::GreaterEqual, 0}, {ast::Operator::Less, 1}},
                "one number, at least 0 and below 1");
  // Rounding the decay first would lose most digits of the difference.
  return Tensor ? 1.0 - B(toTensor(E, Given, B.getF32Type()))
                : B.constant(1 - Given.asNumber(), B.getF32Type());
}

OptimizerGroups Settings::readOptimizers() {
  Argument Given = require("optimizer");
  if (const Record *Fields = Given.Value.record()) {
    if (Fields->Names.empty() || Fields->Names.size() > limits::Globs)
      fail(Given.Where, "expected from 1 to {0} optimizer groups",
           limits::Globs);
    OptimizerGroups Groups;
    for (auto [Glob, Chosen] :
         llvm::zip_equal(Fields->Names, Fields->Values.list()->Items)) {
      if (!Chosen.pointer<Optimizer>())
        fail(Glob.second,
             "this group needs an optimizer such as sgd(0.1), but has {0}",
             describe(Chosen));
      Groups.push_back(
          {{Glob.first, Glob.second}, Chosen.pointer<Optimizer>()});
    }
    return Groups;
  }
  if (!Given.Value.pointer<Optimizer>())
    Given.failExpected("a call of an optimizer, such as sgd(0.1)");
  return {{Given.with(E.makeText("*", Given.Where)),
           Given.Value.pointer<Optimizer>()}};
}

} // namespace ingot::frontend
