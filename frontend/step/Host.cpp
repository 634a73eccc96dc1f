#include "frontend/step/Host.h"

#include "dialects/exec/Ops.h"

using namespace mlir;

namespace ingot::frontend {
namespace {

using GlobalKind = ast::Global::Kind;
using SectionKind = ast::Section::Kind;

class Host {
public:
  Host(Compilation &Shared, ModuleOp Module)
      : Shared(Shared), Source(Shared.Source),
        B(OpBuilder::atBlockEnd(Module.getBody())), E(Shared, Scratch) {}

  Tuning declare();

private:
  void checkSections() const;
  void declareOption(const ast::Global &Option);
  void declareData(const ast::Section &Data);
  void setSampling(const ast::Section &Data, const ast::Assign &Line);
  void declareReader(const ast::Section &Data, const ast::Assign &Line);
  void checkWindows(ArrayRef<Span> Targets);

  Compilation &Shared;
  const Program &Source;
  OpBuilder B;
  /// Takes the tensors that declarations make, which serve only to check them.
  Block Scratch;
  Elaborator E;
  bool Shuffle = true;
  double Holdout = 0;
};

} // namespace

static bool isSampling(StringRef Name) {
  return Name == "holdout" || Name == "shuffle";
}

void declareGlobal(OpBuilder &B, Location Loc, nn::Role Role, StringRef Name,
                   RankedTensorType Type) {
  nn::GlobalOp::create(B, Loc, nn::GlobalOp::getSymbolFor(Role, Name), Role,
                       Type);
}

void Host::checkSections() const {
  if (!Source.section(SectionKind::Model))
    fail(Source.start(), "there is no 'model' block");
  if (!Source.section(SectionKind::Train))
    fail(Source.start(), "there is no 'train' block");
  if (Source.globals(GlobalKind::Input).empty())
    fail(Source.start(), "the model has no 'input'");
}

void Host::declareOption(const ast::Global &Option) {
  Argument Default = E.evaluateGlobal(Option);
  Location Loc = Shared.locate(Option.Name);
  StringAttr Name = B.getStringAttr(Option.Name.text());
  if (Default.Value.is<Text>()) {
    exec::OptionOp::create(B, Loc, Name, B.getStringAttr(Default.asString()));
    return;
  }
  if (!Default.Value.isNumber() || Default.Value.is<bool>())
    fail(Default.Where,
         "an option's default is a number or a string known at compile time, "
         "but this is {0}",
         describe(Default.Value));
  exec::OptionOp::create(B, Loc, Name, B.getF64FloatAttr(Default.asNumber()));
  declareGlobal(B, Loc, nn::Role::Option, Name,
                RankedTensorType::get({}, B.getF32Type()));
}

void Host::setSampling(const ast::Section &Data, const ast::Assign &Line) {
  Span Name = Line.Targets.front();
  if (Data.Is != SectionKind::TrainData)
    fail(Name, "'{0}' belongs in 'data train'", Name.text());
  Argument Given = E.evaluateFor(Purpose::Data, *Line.Value);
  Given.Name = Name.text();
  if (Given.Name == "shuffle") {
    Shuffle = Given.asBool();
    return;
  }
  Holdout = Given.valueOr(0.0).asNumber();
  if (Holdout < 0 || Holdout >= 1)
    Given.failExpected("a fraction, at least 0 and below 1");
  if (const ast::Section *Validation =
          Source.section(SectionKind::ValidationData);
      Validation && Holdout != 0)
    failWithNotes(
        {Name, "'holdout' makes a validation set, but there is one already"},
        {{Validation->Where, "it is here"}});
}

/// `chars` fills its inputs with windows of ids.
void Host::checkWindows(ArrayRef<Span> Targets) {
  std::optional<int64_t> Window;
  for (Span Target : Targets) {
    if (Target.text() == "_")
      continue;
    RankedTensorType Type = E.getInputType(Source.input(Target));
    std::string Sample = spellType(Type.clone(Type.getShape().drop_front()));
    if (Type.getRank() != 2 || !Type.getElementType().isInteger() ||
        Type.getElementType().isInteger(1))
      fail(Target,
           "'chars' gives windows of ids, such as i32[64], but '{0}' is {1}",
           Target.text(), Sample);
    if (Window && *Window != Type.getDimSize(1))
      fail(Target, "both windows must have the length {0}, but '{1}' is {2}",
           *Window, Target.text(), Sample);
    Window = Type.getDimSize(1);
  }
}

void Host::declareReader(const ast::Section &Data, const ast::Assign &Line) {
  SmallVector<StringRef> Inputs;
  for (Span Target : Line.Targets) {
    if (std::string Hint = suggest(Target.text(), {"holdout", "shuffle"});
        !Hint.empty() && !Source.user().Values.contains(Target.text()))
      fail(Target, "unknown setting '{0}'{1}", Target.text(), Hint);
    Inputs.push_back(Target.text() == "_" ? ""
                                          : Source.input(Target).Name.text());
  }
  Argument Given = E.evaluateFor(Purpose::Data, *Line.Value);
  const auto *File = Given.Value.pointer<Reader>();
  if (!File)
    Given.failExpected("a reader such as npy(path)");
  bool IsText = File->Kind == "chars";
  if (Inputs.size() != (IsText ? 2 : 1))
    fail(Given.Where, "'{0}' gives {1}", File->Kind,
         IsText ? "two results, as in 'x, y = chars(path)'; '_' drops one"
                : "one result");
  if (llvm::all_of(Inputs, std::mem_fn(&StringRef::empty)))
    fail(Line.Targets.front(), "this reader fills no input");
  if (IsText)
    checkWindows(Line.Targets);
  exec::ReaderOp::create(B, Shared.locate(Given.Where), File->Kind,
                         File->Path.asTemplate(), B.getStrArrayAttr(Inputs),
                         Data.Is == SectionKind::ValidationData);
}

void Host::declareData(const ast::Section &Data) {
  std::map<StringRef, Span> Bound;
  for (const ast::Stmt *Statement : Data.Body) {
    const auto *Line = std::get_if<ast::Assign>(&Statement->Node);
    if (!Line)
      fail(Statement->Where,
           "each line of 'data' has the form 'input = reader(path)'");
    for (Span Target : Line->Targets)
      if (auto [First, IsNew] = Bound.try_emplace(Target.text(), Target);
          !IsNew && Target.text() != "_")
        failRepeated(Target, "'" + Target.text() + "'", First->second);
    if (Line->Targets.size() == 1 && isSampling(Line->Targets.front().text()))
      setSampling(Data, *Line);
    else
      declareReader(Data, *Line);
  }
  for (const ast::Global *Input : Source.globals(GlobalKind::Input))
    if (!Bound.contains(Input->Name.text()))
      failWithNotes(
          {Data.Where, llvm::formatv("no reader here fills the input '{0}'",
                                     Input->Name.text())},
          {{Input->Name, "it is declared here"}});
}

Tuning Host::declare() {
  checkSections();
  for (const ast::Global *Constant : Source.globals(GlobalKind::Constant))
    E.evaluateGlobal(*Constant);
  for (const ast::Global *Option : Source.globals(GlobalKind::Option))
    declareOption(*Option);

  Settings Train(Source, E);
  int64_t Batch = Train.readBatch();
  // Other settings may use `batch`.
  Shared.Split = {1, Batch, Batch};
  auto [Steps, Epochs] = Train.readLength();
  Train.refuseUnavailable();
  Tuning Chosen = readTuning(Train, Batch);
  Shared.Split = Chosen.Split;

  for (const ast::Global *Input : Source.globals(GlobalKind::Input)) {
    StringRef Name = Input->Name.text();
    if (isSampling(Name) || Name == "_")
      fail(Input->Name,
           "'{0}' has a meaning in 'data' blocks, so no input can take that "
           "name",
           Name);
    declareGlobal(B, Shared.locate(Input->Name), nn::Role::Input, Name,
                  E.getInputType(*Input));
  }
  for (SectionKind Kind : {SectionKind::TrainData, SectionKind::ValidationData})
    if (const ast::Section *Data = Source.section(Kind))
      declareData(*Data);

  exec::RecipeOp::create(
      B, Shared.locate(Source.section(SectionKind::Train)->Where),
      B.getI64IntegerAttr(Batch), Steps ? B.getI64IntegerAttr(*Steps) : nullptr,
      Epochs ? B.getF64FloatAttr(*Epochs) : nullptr, B.getBoolAttr(Shuffle),
      B.getF64FloatAttr(Holdout));
  return Chosen;
}

Tuning declareHost(Compilation &Shared, ModuleOp Module) {
  return Host(Shared, Module).declare();
}

} // namespace ingot::frontend
