/// \file
/// The entries that compute what `output` lines name.

#include "compiler/training/step/Entries.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

/// A larger result is computed in fewer rows than a micro-batch, although that
/// gives up the kernels that it would share with evaluation.
static constexpr int64_t IdealBytes = 16 << 20;

/// The shape of one row's share of \p Line.
static Shape findSampleShape(BatchAxis &Batch, const Prediction &Line) {
  Shape Sizes(shapeOf(Line.Values));
  BatchLayout Layout = Batch.get(Line.Values);
  bool Leads = !Sizes.empty() && Sizes.front() == Batch.rows();
  if (Layout.Stride == 0 && !(Layout.Mixer && Leads))
    fail(Line.Where,
         "an output has a part for each sample, but this, of shape [{0}], has "
         "no batch axis",
         llvm::iterator_range(Sizes));
  if (Layout.Stride == 0 || Batch.rows() == 1)
    return Shape(ArrayRef(Sizes).drop_front(Leads ? 1 : 0));
  std::optional<BatchAxis::Place> Place = Batch.findPlace(Line.Values);
  if (!Place)
    return {countOf(Sizes) / Batch.rows()};
  Sizes[Place->Axis] /= Batch.rows();
  if (Sizes[Place->Axis] == 1)
    Sizes.erase(Sizes.begin() + Place->Axis);
  return Sizes;
}

static Value putRowsFirst(nn::Builder &B, BatchAxis &Batch, Value Values) {
  if (Batch.get(Values).Stride == 0 || Batch.getView(Values).front() == 1)
    return Values;
  return B.transpose(B.reshape(Values, Batch.getView(Values)), {1, 0, 2});
}

/// The logits that \p Values rank classes by.
static Value findLogits(Value Values) {
  while (isa<ReshapeOp, CastOp, DetachOp, BarrierOp, SoftmaxOp, LogSoftmaxOp,
             ArgmaxOp>(Values.getDefiningOp()))
    Values = Values.getDefiningOp()->getOperand(0);
  return Values;
}

/// The input that a cross-entropy compares with the logits behind \p Values.
static StringRef findLabel(Value Values) {
  for (auto Loss : Values.getParentBlock()->getOps<CrossEntropyOp>())
    if (findLogits(Loss->getOperand(0)) == findLogits(Values))
      return findSourceInput(Loss->getOperand(1));
  return "";
}

static SmallVector<ReadOp> findInputs(Value Values) {
  SmallVector<ReadOp> Inputs;
  for (Operation *Op : findBackwardSlice(Values))
    if (auto Read = dyn_cast<ReadOp>(Op);
        Read && getPrefixedRole(Read) == Role::Input)
      Inputs.push_back(Read);
  llvm::sort(Inputs,
             [](ReadOp L, ReadOp R) { return L.getGlobal() < R.getGlobal(); });
  return Inputs;
}

/// Whether there is a row of scores for each id of a window, so that `generate`
/// may run it, one window at a time.
static bool scoresEachId(ArrayRef<ReadOp> Inputs, RankedTensorType Sample) {
  if (Inputs.size() != 1 || Sample.getRank() != 2)
    return false;
  Value Ids = Inputs.front()->getResult(0);
  return elementOf(Ids).isInteger() && rankOf(Ids) == 2 &&
         shapeOf(Ids)[1] == Sample.getDimSize(0);
}

/// So that a few samples do not cost a batch of \p Most. Each size has kernels
/// of its own to compile, so there are two at most.
static SmallVector<int64_t> getFewerRows(int64_t Most) {
  constexpr int64_t WidestGap = 256;
  if (Most > WidestGap)
    return {int64_t{1} << (llvm::Log2_64(Most) / 2), 1};
  return SmallVector<int64_t>(Most > 1 ? 1 : 0, 1);
}

namespace {
class OutputBuilder {
public:
  /// \p Probe has run the model for a micro-batch.
  OutputBuilder(Assembly &Whole, Elaboration &Probe, const Prediction &Line)
      : Whole(Whole), Line(Line), MicroBatch(Whole.Chosen.Split.MicroBatch),
        Sample(typeOf(Line.Values)
                   .clone(findSampleShape(Probe.batchAxis(), Line))),
        Inputs(findInputs(Line.Values)),
        Mixes(Probe.batchAxis().get(Line.Values).Mixer != nullptr) {}

  /// Declarations go where \p Top inserts.
  void build(OpBuilder &Top);

private:
  /// False if the model does not take that many rows.
  bool addEntry(OpBuilder &Top, int64_t Rows);
  bool fillEntry(OpBuilder &Top, EntryBuilder &B, int64_t Rows);

  Assembly &Whole;
  const Prediction &Line;
  int64_t MicroBatch;
  RankedTensorType Sample;
  SmallVector<ReadOp> Inputs;
  bool Mixes;
  int64_t Entries = 0;
};

} // namespace

bool OutputBuilder::fillEntry(OpBuilder &Top, EntryBuilder &B, int64_t Rows) {
  auto Run = Whole.Source.run(*B.getBlock(), /*Training=*/false, Rows);
  Elaboration &E = *Run;
  auto Own = llvm::find_if(E.findings().Outputs, [&](const Prediction &Each) {
    return Each.Name == Line.Name;
  });
  Shape Sizes(Sample.getShape());
  Sizes.insert(Sizes.begin(), Rows);
  if (Own == E.findings().Outputs.end() ||
      countOf(Own->Values) != countOf(Sizes) ||
      elementOf(Own->Values) != Sample.getElementType())
    return false;

  Fault Found = Whole.AllChecks.findFault(
      B, E, readRealRows(B, Rows),
      Term{"", Own->Values, {}, Line.Where, Line.Where, Line.Loc});
  B.setLoc(Line.Loc);
  if (Found.Code)
    reportFault(B, chooseFirst(B, readFault(B), Found));
  std::string Name = Line.Name + "/" + std::to_string(Rows);
  declareGlobal(Top, Line.Loc, Role::Output, Name, Sample.clone(Sizes));
  B.write(GlobalOp::getSymbolFor(Role::Output, Name),
          B.reshape(putRowsFirst(B, E.batchAxis(), Own->Values), Sizes));
  return true;
}

bool OutputBuilder::addEntry(OpBuilder &Top, int64_t Rows) {
  EntryBuilder B(Whole.Module, Line.Loc, EntryKind::Predict, Rows);
  try {
    if (fillEntry(Top, B, Rows)) {
      ++Entries;
      return true;
    }
  } catch (const ModelError &) {
    if (Rows == MicroBatch)
      throw;
  }
  B.entry().erase();
  return false;
}

void OutputBuilder::build(OpBuilder &Top) {
  int64_t Fitting = IdealBytes / (bytesOf(Line.Values) / MicroBatch);
  int64_t Few =
      scoresEachId(Inputs, Sample) ? 1 : std::max<int64_t>(Fitting, 1);
  int64_t Most = Few;
  if (Mixes || Few >= MicroBatch || !addEntry(Top, Few))
    addEntry(Top, Most = MicroBatch);
  for (int64_t Rows : Mixes ? getSmallerRows(Most) : getFewerRows(Most))
    addEntry(Top, Rows);

  auto Optional = [&](StringRef Text) {
    return Text.empty() ? StringAttr() : Top.getStringAttr(Text);
  };
  auto Names = llvm::map_to_vector(Inputs, getTensorName);
  exec::OutputOp::create(
      Top, Line.Loc, Line.Name, Sample, Top.getStrArrayAttr(Names), Entries,
      Optional(Line.CodedAs), Optional(findLabel(Line.Values)), Mixes);
}

void buildPrediction(Assembly &Whole, Elaboration &Probe) {
  OpBuilder Top(*Whole.Module.getOps<EntryOp>().begin());
  for (const Prediction &Line : Probe.findings().Outputs)
    OutputBuilder(Whole, Probe, Line).build(Top);
}

} // namespace ingot::step
