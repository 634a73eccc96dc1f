#include "compiler/training/step/Mixing.h"

#include "compiler/training/step/Graph.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

/// Takes apart what a step averages over equal parts of a batch. A linear
/// function of means over the batch comes out the same for any such split, so
/// only what lies beneath those means must keep the samples apart.
class Averages {
public:
  explicit Averages(Elaboration &Run);

  /// The first of the leaves' mixers, or the first state with a batch axis.
  std::optional<Location> findMixer() const;
  ArrayRef<Value> leaves() const { return Leaves.getArrayRef(); }

private:
  void expand(Value V);
  SmallVector<Value> getLinearOperands(Operation *Op);
  bool isBatchFree(Value V) const {
    return Batch.get(V).Stride == 0 && !Batch.get(V).Mixer;
  }

  Elaboration &Run;
  BatchAxis &Batch;
  llvm::SetVector<Value> Pending, Leaves;
};

} // namespace

Averages::Averages(Elaboration &Run) : Run(Run), Batch(Run.batchAxis()) {
  for (const Term &Line : Run.findings().Terms) {
    // A mask weighs the parts unequally.
    if (Line.Name.empty() && Line.Mask)
      Leaves.insert_range(ValueRange{Line.Values, Line.Mask});
    else if (Line.Name.empty())
      Pending.insert(Line.Values);
  }
  for (const Slot &Each : Run.findings().Slots)
    if (Each.Current != Each.Old)
      Pending.insert(Each.Current);
  size_t Expanded = 0;
  while (Expanded < Pending.size())
    expand(Pending[Expanded++]);
}

/// What \p Op takes the mean of, if it does.
static Value findAveraged(DivOp Op) {
  Value Total = Op.getLhs();
  if (auto Reshape = Total.getDefiningOp<ReshapeOp>())
    Total = Reshape.getInput();
  auto Sum = Total.getDefiningOp<ReduceOp>();
  if (!Sum || Sum.getKind() != Reduction::Sum)
    return {};
  int64_t Count = countOf(Sum.getInput()) / countOf(Total);
  return getConstant(Op.getRhs()) == static_cast<float>(Count) ? Sum.getInput()
                                                               : Value();
}

/// Empty unless \p Op is linear in all that depends on the batch.
SmallVector<Value> Averages::getLinearOperands(Operation *Op) {
  auto Quotient = dyn_cast<DivOp>(Op);
  if (Value Averaged = Quotient ? findAveraged(Quotient) : Value())
    return {Averaged};
  auto IsFree = [&](Value V) { return isBatchFree(V); };
  bool IsLinear =
      isa<AddOp, SubOp, NegOp, ReshapeOp, BroadcastOp, DetachOp, BarrierOp>(
          Op) ||
      (isa<MulOp>(Op) && llvm::any_of(Op->getOperands(), IsFree)) ||
      (Quotient && IsFree(Quotient.getRhs()));
  if (!IsLinear || !isa<FloatType>(elementOf(Op->getResult(0))))
    return {};
  return Op->getOperands();
}

void Averages::expand(Value V) {
  SmallVector<Value> Operands;
  if (Batch.get(V).Mixer)
    Operands = getLinearOperands(V.getDefiningOp());
  if (Operands.empty())
    Leaves.insert(V);
  Pending.insert_range(Operands);
}

std::optional<Location> Averages::findMixer() const {
  for (Value Leaf : Leaves)
    if (Operation *Mixer = Batch.get(Leaf).Mixer)
      return Mixer->getLoc();
  for (const Slot &Each : Run.findings().Slots)
    if (Batch.rows() > 1 && Batch.get(Each.Current).Stride != 0)
      return Each.Tensor->Loc;
  return std::nullopt;
}

/// What must be the same about \p Op at any size of batch: a constant's value,
/// or the type of a tensor that belongs to no sample. Else it is null.
static Attribute getFingerprint(Operation &Op) {
  if (auto Constant = dyn_cast<ConstantOp>(Op))
    return isa<FloatType>(elementOf(Constant))
               ? Constant.getValue().getSplatValue<Attribute>()
               : Attribute();
  auto Read = dyn_cast<ReadOp>(Op);
  if (Read ? getPrefixedRole(Read) == Role::Input
           : !isa<IotaOp, DataOp, RandomOp>(Op))
    return {};
  // A draw for each sample gets its batch axis from the ops that shape it.
  if (auto Random = dyn_cast<RandomOp>(Op);
      Random && !getConstant(Random.getOffset()))
    return {};
  return TypeAttr::get(Op.getResult(0).getType());
}

/// Elaborates the model for one more sample. That shows the mixers that a
/// micro-batch of one hides, and any use of the micro-batch's size as a number.
static std::optional<Location> probe(Model &Source, Block &First,
                                     int64_t Rows) {
  Block Graph;
  std::unique_ptr<Elaboration> Other;
  try {
    Other = Source.runApart(Graph, Rows + 1);
  } catch (const ModelError &) {
    // It is written for one size, and the user has chosen that.
    return std::nullopt;
  }
  Averages Parts(*Other);
  if (std::optional<Location> Mixer = Parts.findMixer())
    return Mixer;

  DenseSet<Attribute> Known{Attribute()};
  for (Operation &Op : First)
    Known.insert(getFingerprint(Op));
  for (Operation *Op : findBackwardSlice(Parts.leaves()))
    if (!Known.contains(getFingerprint(*Op)))
      return Op->getLoc();
  return std::nullopt;
}

/// Any mixer at all, which would see the rows that pad a micro-batch.
static Operation *findAnyMixer(Elaboration &Run) {
  SmallVector<Value> Results;
  for (const Term &Line : Run.findings().Terms)
    Results.append({Line.Values, Line.Mask ? Line.Mask : Line.Values});
  for (const Slot &Each : Run.findings().Slots)
    Results.push_back(Each.Current);
  for (Value Result : Results)
    if (Operation *Mixer = Run.batchAxis().get(Result).Mixer)
      return Mixer;
  return nullptr;
}

std::optional<Location> checkMixing(Model &Source, Elaboration &Run,
                                    Block &Graph) {
  const Tuning &Chosen = Source.tuning();
  const BatchSplit &Split = Chosen.Split;
  if (Operation *Mixer = Split.isPadded() ? findAnyMixer(Run) : nullptr)
    failWithNotes(
        {Chosen.MicroBatch.value_or(Chosen.Where),
         llvm::formatv("this model combines samples, so 'micro_batch', {0}, "
                       "must divide the {1} samples that a replica takes",
                       Split.MicroBatch, Split.Rows)},
        {{Source.findSpan(Mixer->getLoc()), "it combines them here"}});

  std::optional<Location> Mixer = Averages(Run).findMixer();
  if (!Mixer && (Split.isSplit() || Chosen.Memory))
    Mixer = probe(Source, Graph, Split.MicroBatch);
  if (Mixer && Split.isSplit())
    Source.warn(
        {Source.findSpan(*Mixer),
         llvm::formatv("this depends on the other samples of its micro-batch, "
                       "so splitting the batch of {0} into parts of {1} "
                       "changes what is learned",
                       Split.batch(), Split.MicroBatch)});
  return Mixer;
}

} // namespace ingot::step
