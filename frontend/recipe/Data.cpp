#include "frontend/recipe/Data.h"

#include "dialects/exec/Ops.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {
namespace {

using GlobalKind = ast::Global::Kind;
using SectionKind = ast::Section::Kind;

class DataBlocks {
public:
  DataBlocks(OpBuilder &B, const Compilation &Shared, Elaborator &E)
      : B(B), Shared(Shared), Source(Shared.Source), E(E) {}

  void declare(const ast::Section &Data);
  Sampling sampling() const { return Chosen; }

private:
  void setSampling(const ast::Section &Data, const ast::Assign &Line);
  void declareReader(const ast::Section &Data, const ast::Assign &Line);
  /// The type of one sample of the input that \p Target names.
  RankedTensorType sampleType(Span Target);
  void checkWindows(StringRef Kind, ArrayRef<Span> Targets);
  void checkColumns(const Reader &File, Span Target);
  void checkImages(ArrayRef<Span> Targets, NamedAttrList &Settings);

  OpBuilder &B;
  const Compilation &Shared;
  const Program &Source;
  Elaborator &E;
  Sampling Chosen;
  /// The first csv() that fills each input.
  std::map<StringRef, std::pair<const Reader *, Span>> Tables;
};

} // namespace

static bool isSampling(StringRef Name) {
  return Name == "holdout" || Name == "shuffle";
}

void checkInputName(Span Name) {
  if (isSampling(Name.text()) || Name.text() == "_")
    fail(Name,
         "'{0}' has a meaning in 'data' blocks, so no input can take that name",
         Name.text());
}

void DataBlocks::setSampling(const ast::Section &Data,
                             const ast::Assign &Line) {
  Span Name = Line.Targets.front();
  if (Data.Is != SectionKind::TrainData)
    fail(Name, "'{0}' belongs in 'data train'", Name.text());
  Argument Given = E.evaluateFor(Purpose::Data, *Line.Value);
  Given.Name = Name.text();
  if (Given.Name == "shuffle") {
    Chosen.Shuffle = Given.asBool();
    return;
  }
  Chosen.Holdout = Given.valueOr(0.0).asNumber();
  if (Chosen.Holdout < 0 || Chosen.Holdout >= 1)
    Given.failExpected("a fraction, at least 0 and below 1");
  if (const ast::Section *Validation =
          Source.section(SectionKind::ValidationData);
      Validation && Chosen.Holdout != 0)
    failWithNotes(
        {Name, "'holdout' makes a validation set, but there is one already"},
        {{Validation->Where, "it is here"}});
}

RankedTensorType DataBlocks::sampleType(Span Target) {
  RankedTensorType Type = E.getInputType(Source.input(Target), 1);
  return Type.clone(Type.getShape().drop_front());
}

static bool holdsIds(RankedTensorType Type) {
  return Type.getElementType().isInteger() &&
         !Type.getElementType().isInteger(1);
}

void DataBlocks::checkWindows(StringRef Kind, ArrayRef<Span> Targets) {
  std::optional<int64_t> Window;
  for (Span Target : Targets) {
    if (Target.text() == "_")
      continue;
    RankedTensorType Type = sampleType(Target);
    if (Type.getRank() != 1 || !holdsIds(Type))
      fail(Target,
           "'{0}' gives windows of ids, such as i32[64], but '{1}' is {2}",
           Kind, Target.text(), printType(Type));
    if (Window && *Window != Type.getDimSize(0))
      fail(Target, "both windows must have the length {0}, but '{1}' is {2}",
           *Window, Target.text(), printType(Type));
    Window = Type.getDimSize(0);
  }
}

void DataBlocks::checkColumns(const Reader &File, Span Target) {
  RankedTensorType Type = sampleType(Target);
  const NamedAttrList &Settings = File.Settings;
  auto Count = std::ssize(cast<ArrayAttr>(Settings.get("columns")));
  if (Count != Type.getNumElements())
    fail(Target, "'csv' names {0} column{1}, but '{2}' is {3}", Count,
         Count == 1 ? "" : "s", Target.text(), printType(Type));
  if (Settings.get("categories") && !Type.getElementType().isInteger())
    fail(Target, "categories are ids, such as i32[], but '{0}' is {1}",
         Target.text(), printType(Type));
  if ((Settings.get("standardize") ||
       Settings.get("missing") == B.getStringAttr("mean")) &&
      Type.getElementType().isInteger())
    fail(Target, "{0} needs a float input, but '{1}' is {2}",
         Settings.get("standardize") ? "'standardize'" : "missing = \"mean\"",
         Target.text(), printType(Type));

  auto [Other, Where] =
      Tables.try_emplace(Target.text(), &File, Target).first->second;
  for (StringRef Name : {"standardize", "categories"})
    if (Settings.get(Name) != Other->Settings.get(Name))
      failWithNotes(
          {Target,
           llvm::formatv("training and validation must agree on '{0}'", Name)},
          {{Where, "the training data is read here"}});
}

/// Also turns `crop = true` into pixels: an eighth of the shorter side.
void DataBlocks::checkImages(ArrayRef<Span> Targets, NamedAttrList &Settings) {
  if (Span Label = Targets[1]; Label.text() != "_") {
    RankedTensorType Type = sampleType(Label);
    if (Type.getNumElements() != 1 || !Type.getElementType().isInteger())
      fail(Label, "a class is one id, such as i32[], but '{0}' is {1}",
           Label.text(), printType(Type));
  }
  Span Image = Targets[0];
  if (Image.text() == "_") {
    Settings.clear();
    return;
  }
  RankedTensorType Type = sampleType(Image);
  bool Fits = Type.getRank() == 2 ||
              (Type.getRank() == 3 &&
               llvm::is_contained({1, 3, 4}, Type.getDimSize(2)));
  if (!Fits || Type.getElementType().isInteger(1))
    fail(Image,
         "an image is [height, width], or [height, width, channels] with 1, 3 "
         "or 4 channels, such as u8[32, 32, 3], but '{0}' is {1}",
         Image.text(), printType(Type));
  int64_t Side = std::min(Type.getDimSize(0), Type.getDimSize(1));
  if (isa_and_present<UnitAttr>(Settings.get("crop")))
    Settings.set("crop", B.getI64IntegerAttr(llvm::divideCeilSigned(Side, 8)));
  else if (auto Crop = cast_if_present<IntegerAttr>(Settings.get("crop"));
           Crop && Crop.getInt() >= Side)
    fail(Image,
         "'crop' is how many pixels a sample may move, and {0} would move all "
         "of '{1}', which is {2}, out of sight",
         Crop.getInt(), Image.text(), printType(Type));
}

void DataBlocks::declareReader(const ast::Section &Data,
                               const ast::Assign &Line) {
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
  bool IsText = File->Kind == "chars" || File->Kind == "tokens";
  bool IsPair = IsText || File->Kind == "images";
  if (IsPair && Inputs.size() != 2)
    fail(Given.Where,
         "'{0}' gives two results, as in 'x, y = {0}(path)'; '_' drops one",
         File->Kind);
  if (!IsPair && Inputs.size() != 1)
    fail(Given.Where, "'{0}' gives one result", File->Kind);
  if (llvm::all_of(Inputs, std::mem_fn(&StringRef::empty)))
    fail(Line.Targets.front(), "this reader fills no input");
  NamedAttrList Settings = File->Settings;
  if (IsText)
    checkWindows(File->Kind, Line.Targets);
  else if (File->Kind == "images")
    checkImages(Line.Targets, Settings);
  else if (File->Kind == "csv")
    checkColumns(*File, Line.Targets.front());
  exec::ReaderOp::create(
      B, Shared.locate(Given.Where), File->Kind, File->Path.asTemplate(),
      B.getStrArrayAttr(Inputs), Data.Is == SectionKind::ValidationData,
      Settings.empty() ? nullptr : Settings.getDictionary(B.getContext()));
}

void DataBlocks::declare(const ast::Section &Data) {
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

Sampling declareData(OpBuilder &B, const Compilation &Shared, Elaborator &E) {
  DataBlocks Blocks(B, Shared, E);
  for (SectionKind Kind : {SectionKind::TrainData, SectionKind::ValidationData})
    if (const ast::Section *Data = Shared.Source.section(Kind))
      Blocks.declare(*Data);
  return Blocks.sampling();
}

} // namespace ingot::frontend
