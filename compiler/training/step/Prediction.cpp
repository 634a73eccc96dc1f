/// \file
/// The entries that compute what `output` lines name.

#include "compiler/training/step/Entries.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"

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
  std::optional<AxisPlace> Place = findPlace(Sizes, Batch.axisOf(Line.Values));
  if (!Place)
    return {countOf(Sizes) / Batch.rows()};
  Sizes[Place->Axis] /= Batch.rows();
  if (Sizes[Place->Axis] == 1)
    Sizes.erase(Sizes.begin() + Place->Axis);
  return Sizes;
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

std::vector<OutputShape> findOutputs(Elaboration &Run) {
  std::vector<OutputShape> All;
  for (const Prediction &Line : Run.findings().Outputs) {
    SmallVector<ReadOp> Inputs = findInputs(Line.Values);
    RankedTensorType Sample =
        typeOf(Line.Values).clone(findSampleShape(Run.batchAxis(), Line));
    All.push_back(
        {Line, Sample,
         llvm::map_to_vector(
             Inputs, [](ReadOp Read) { return getTensorName(Read).str(); }),
         findLabel(Line.Values).str(),
         Run.batchAxis().get(Line.Values).Mixer != nullptr,
         scoresEachId(Inputs, Sample)});
  }
  return All;
}

/// False if the model does not take that many rows. Samples that affect one
/// another are a batch of their own, and any others a part of a whole one.
static bool fillEntry(Assembly &Whole, const OutputShape &Output,
                      OpBuilder &Top, EntryBuilder &B, int64_t Rows) {
  int64_t Batch = Output.Mixes ? Rows : Whole.Chosen.Split.batch();
  auto Run = Whole.Source.run(*B.getBlock(), /*Training=*/false, Batch);
  const Prediction &Line = Output.Line;
  auto Own =
      llvm::find_if(Run->findings().Outputs, [&](const Prediction &Each) {
        return Each.Name == Line.Name;
      });
  if (Own == Run->findings().Outputs.end() ||
      countOf(Own->Values) != Batch * Output.Sample.getNumElements() ||
      elementOf(Own->Values) != Output.Sample.getElementType())
    return false;

  SmallVector<Suspect> Suspects =
      findSuspects(B, Whole.Source, *Run, Reach(*B.getBlock(), Own->Values));
  Partition Parts(Run->batchAxis(), Output.Mixes
                                        ? Part{.Rows = Rows}
                                        : makePaddedPart(*B.getBlock(), Rows));
  Value Values = Own->Values;
  int64_t Stride = Parts.rows().get(Values).Stride;
  Checks::Faults Found =
      Whole.AllChecks.search(B, Parts, Parts.rows(), Suspects, {});
  B.setLoc(Line.Loc);
  keepFirstFault(B, chooseFirst(B, Found.Own, Found.Shared));
  if (Stride != 0)
    Values = putRowsFirst(B, Parts.local(Values, Stride), {Stride, Rows});
  std::string Name = Line.Name + "/" + std::to_string(Rows);
  Shape Sizes = prependAxis(Rows, Output.Sample.getShape());
  declareGlobal(Top, Line.Loc, Role::Output, Name, Output.Sample.clone(Sizes));
  B.write(GlobalOp::getSymbolFor(Role::Output, Name), B.reshape(Values, Sizes));
  return true;
}

/// Declarations go where \p Top inserts.
static void build(Assembly &Whole, const OutputShape &Output, OpBuilder &Top) {
  const Prediction &Line = Output.Line;
  int64_t Fitting = IdealBytes / (Output.Sample.getNumElements() *
                                  bytesOf(Output.Sample.getElementType()));
  int64_t Most = std::clamp<int64_t>(Output.ScoresEachId ? 1 : Fitting, 1,
                                     Whole.Chosen.Split.MicroBatch);
  if (Output.Mixes)
    Most = Whole.InputRows = Whole.Chosen.Split.batch();
  SmallVector<int64_t> Sizes{Most};
  Sizes.append(Output.Mixes ? getSmallerRows(Most) : getFewerRows(Most));
  int64_t Entries = 0;
  for (int64_t Rows : Sizes) {
    EntryBuilder B(Whole.Module, Line.Loc, EntryKind::Predict, Rows);
    bool IsFilled = false;
    try {
      IsFilled = fillEntry(Whole, Output, Top, B, Rows);
    } catch (const ModelError &) {
      if (Rows == Most)
        throw;
    }
    if (IsFilled)
      ++Entries;
    else
      B.entry().erase();
  }

  auto Optional = [&](StringRef Text) {
    return Text.empty() ? StringAttr() : Top.getStringAttr(Text);
  };
  exec::OutputOp::create(
      Top, Line.Loc, Line.Name, Output.Sample,
      Top.getStrArrayAttr(llvm::to_vector_of<StringRef>(Output.Inputs)),
      Entries, Optional(Line.CodedAs), Optional(Output.Label), Output.Mixes);
}

void buildPrediction(Assembly &Whole, ArrayRef<OutputShape> Outputs) {
  OpBuilder Top(*Whole.Module.getOps<EntryOp>().begin());
  for (const OutputShape &Output : Outputs)
    build(Whole, Output, Top);
}

} // namespace ingot::step
