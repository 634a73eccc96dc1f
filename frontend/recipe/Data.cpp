#include "frontend/recipe/Data.h"

#include "frontend/syntax/Limits.h"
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
  void checkColumns(const Reader &File, RankedTensorType Row, Span Target);
  void checkSeries(const Reader &File, ArrayRef<Span> Targets);
  Attribute checkImages(exec::ImagesFormatAttr Format, ArrayRef<Span> Targets);
  void checkHoldout() const;

  OpBuilder &B;
  const Compilation &Shared;
  const Program &Source;
  Elaborator &E;
  Sampling Chosen;
  Span HoldoutWhere;
  /// The readers of `data train`.
  std::vector<const Reader *> Training;
  /// The first table that fills each input.
  std::map<StringRef, std::pair<exec::TableFormatAttr, Span>> Tables;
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
  HoldoutWhere = Given.Where;
  if (const auto *Kind = Given.Value.getIf<Attribute>()) {
    Chosen.Holdout = cast<exec::HoldoutAttr>(*Kind);
  } else if (double Share = Given.valueOr(0.0).asNumber(); Share != 0) {
    if (!(Share > 0 && Share < 1))
      Given.failExpected("a fraction, at least 0 and below 1");
    Chosen.Holdout = B.getAttr<exec::HoldoutAttr>(B.getF64FloatAttr(Share),
                                                  /*last=*/false, StringAttr());
  }
  if (const ast::Section *Validation =
          Source.section(SectionKind::ValidationData);
      Validation && Chosen.Holdout)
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

/// \p Row is what one row of the table has to fill.
void DataBlocks::checkColumns(const Reader &File, RankedTensorType Row,
                              Span Target) {
  auto Format = cast<exec::TableFormatAttr>(File.Format);
  std::string Type = printType(sampleType(Target));
  auto Count = std::ssize(Format.getColumns());
  bool Varies = Source.input(Target).Varies;
  if (Varies && (Count != 1 || File.Windows))
    fail(Target, "'{0}' varies in length, so it takes one column of lists",
         Target.text());
  if (Varies &&
      (Format.getStandardize() || Format.getMissing() == exec::Missing::Mean))
    fail(Target,
         "'{0}' varies in length, so its places have no means; scale it in the "
         "model",
         Target.text());
  // Only the other formats have lists.
  if (File.Kind == "csv" && !Varies ? Row.getNumElements() != Count
                                    : Row.getNumElements() % Count != 0)
    fail(Target, "'{0}' names {1} column{2}, but '{3}' is {4}{5}", File.Kind,
         Count, Count == 1 ? "" : "s", Target.text(), Type,
         File.Windows         ? ", whose first axis counts rows"
         : File.Kind == "csv" ? ""
                              : "; give a list an input of its own");
  if (Row.getNumElements() > limits::RowElements)
    fail(Target,
         "a table's row may fill at most {0} elements, but '{1}' is {2}",
         limits::RowElements, Target.text(), Type);
  if (Format.getCategories() && !Row.getElementType().isInteger())
    fail(Target, "categories are ids, such as i32[], but '{0}' is {1}",
         Target.text(), Type);
  if ((Format.getStandardize() || Format.getMissing() == exec::Missing::Mean) &&
      Row.getElementType().isInteger())
    fail(Target, "{0} needs a float input, but '{1}' is {2}",
         Format.getStandardize() ? "'standardize'" : "missing = \"mean\"",
         Target.text(), Type);

  auto [Other, Where] =
      Tables.try_emplace(Target.text(), Format, Target).first->second;
  bool Differ = Format.getStandardize() != Other.getStandardize();
  if (Differ || Format.getCategories() != Other.getCategories())
    failWithNotes(
        {Target, llvm::formatv("training and validation must agree on '{0}'",
                               Differ ? "standardize" : "categories")},
        {{Where, "the training data is read here"}});
}

void DataBlocks::checkSeries(const Reader &File, ArrayRef<Span> Targets) {
  std::optional<ArrayRef<int64_t>> RowShape;
  for (Span Target : Targets) {
    if (Target.text() == "_")
      continue;
    RankedTensorType Type = sampleType(Target);
    if (Type.getRank() == 0)
      fail(Target,
           "the first axis of a window counts its rows, as in f32[1], but "
           "'{0}' is {1}",
           Target.text(), printType(Type));
    RankedTensorType Row = Type.clone(Type.getShape().drop_front());
    if (isa<exec::TableFormatAttr>(File.Format))
      checkColumns(File, Row, Target);
    else if (RowShape && *RowShape != Row.getShape())
      fail(Target, "both windows must have rows of one shape, but '{0}' is {1}",
           Target.text(), printType(Type));
    RowShape = Row.getShape();
  }
}

/// Also turns `crop = true` into pixels: an eighth of the shorter side.
Attribute DataBlocks::checkImages(exec::ImagesFormatAttr Format,
                                  ArrayRef<Span> Targets) {
  if (Span Label = Targets[1]; Label.text() != "_") {
    RankedTensorType Type = sampleType(Label);
    if (Type.getNumElements() != 1 || !Type.getElementType().isInteger())
      fail(Label, "a class is one id, such as i32[], but '{0}' is {1}",
           Label.text(), printType(Type));
  }
  Span Image = Targets[0];
  if (Image.text() == "_")
    return B.getAttr<exec::ImagesFormatAttr>(0, false, false);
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
  int64_t Crop = Format.getCrop();
  if (Crop >= Side)
    fail(Image,
         "'crop' is how many pixels a sample may move, and {0} would move all "
         "of '{1}', which is {2}, out of sight",
         Crop, Image.text(), printType(Type));
  return B.getAttr<exec::ImagesFormatAttr>(
      Crop == CropByShape ? llvm::divideCeilSigned(Side, 8) : Crop,
      Format.getFlip(), Format.getStretch());
}

static bool isText(const Reader *File) {
  return isa<exec::CharsFormatAttr, exec::TokensFormatAttr>(File->Format);
}

void DataBlocks::checkHoldout() const {
  if (!Chosen.Holdout || !Chosen.Holdout.getBy())
    return;
  if (llvm::none_of(Training, [](const Reader *File) {
        return isa<exec::TableFormatAttr>(File->Format);
      }))
    fail(HoldoutWhere, "'by' names a column, but no reader here reads a table");
  if (llvm::any_of(Training, std::mem_fn(&Reader::Windows)))
    fail(HoldoutWhere, "the holdout of windows is the end; use last({0})",
         print(Chosen.Holdout.getShare().getValueAsDouble()));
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
  auto Pictures = dyn_cast<exec::ImagesFormatAttr>(File->Format);
  bool IsPair = isText(File) || Pictures || File->Windows;
  if (IsPair && Inputs.size() != 2)
    fail(Given.Where,
         "'{0}' gives two results, as in 'x, y = {0}({1})'; '_' drops one",
         File->Windows ? "windows" : File->Kind,
         File->Windows ? "rows" : "path");
  if (!IsPair && Inputs.size() != 1)
    fail(Given.Where, "'{0}' gives one result", File->Kind);
  if (llvm::all_of(Inputs, std::mem_fn(&StringRef::empty)))
    fail(Line.Targets.front(), "this reader fills no input");
  Attribute Format = File->Format;
  if (isText(File))
    checkWindows(File->Kind, Line.Targets);
  else if (Pictures)
    Format = checkImages(Pictures, Line.Targets);
  else if (File->Windows)
    checkSeries(*File, Line.Targets);
  else if (isa<exec::TableFormatAttr>(Format))
    checkColumns(*File, sampleType(Line.Targets.front()), Line.Targets.front());
  if (Data.Is == SectionKind::TrainData)
    Training.push_back(File);
  exec::ReaderOp::create(B, Shared.locate(Given.Where), File->Path.asTemplate(),
                         Format, B.getStrArrayAttr(Inputs),
                         Data.Is == SectionKind::ValidationData, File->Windows);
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
  checkHoldout();
}

Sampling declareData(OpBuilder &B, const Compilation &Shared, Elaborator &E) {
  DataBlocks Blocks(B, Shared, E);
  for (SectionKind Kind : {SectionKind::TrainData, SectionKind::ValidationData})
    if (const ast::Section *Data = Shared.Source.section(Kind))
      Blocks.declare(*Data);
  return Blocks.sampling();
}

} // namespace ingot::frontend
