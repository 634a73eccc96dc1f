/// \file
/// The derivative of a loop is a loop that takes the turns backwards. One turn
/// is differentiated in a draft, which is then cut in two: a forward loop that
/// stacks the residuals, and a backward one that slices them.

#include "compiler/autodiff/Sweep.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {
namespace {

class LoopRule {
public:
  LoopRule(nn::Builder &B, LoopOp Loop, SweepKind Kind)
      : B(B), Loop(Loop), Kind(Kind), Forward(Loop),
        Backward(B.getLoc(), Loop.getTimes(), !Loop.getReverse(),
                 Loop.getLean()),
        Draft(cast<LoopOp>(OpBuilder(Loop).clone(*Loop))),
        Writes(getWrites(*Draft)) {}

  LogicalResult sweepTurn(ArrayRef<Value> Gradients,
                          function_ref<bool(Value)> IsActive);
  LoopDerivative cut();

private:
  bool isKept(Value V);
  SmallVector<Value> buildForward(ArrayRef<Value> Residuals);
  SmallVector<Value> buildBackward(ArrayRef<Operation *> Ops);

  nn::Builder &B;
  LoopOp Loop;
  SweepKind Kind;
  LoopBuilder Forward, Backward;
  /// It uses values of the backward loop, and so must go first.
  OwningOpRef<LoopOp> Draft;
  SmallVector<WriteOp> Writes;
  /// The gradient of each carried variable's next value, in the backward loop.
  SmallVector<Value> Incoming;
  /// The reads that have a gradient, and those.
  SmallVector<Value> Sources, Outgoing;
  /// What the values of the draft are in the backward loop.
  IRMapping Later;
};

} // namespace

LogicalResult LoopRule::sweepTurn(ArrayRef<Value> Gradients,
                                  function_ref<bool(Value)> IsActive) {
  size_t Carried = Loop.getCarried().size();
  Incoming.resize(Carried);
  SmallVector<Value> Objectives, Seeds;
  for (auto [Number, Write, Gradient] : llvm::enumerate(Writes, Gradients)) {
    Value Next = Write.getValue();
    if (!isa<FloatType>(elementOf(Next)) || (Number >= Carried && !Gradient))
      continue;
    Objectives.push_back(Next);
    if (Number < Carried)
      Incoming[Number] =
          Backward.carry(Gradient ? Gradient : B.constantLike(0, Next));
    Seeds.push_back(Number < Carried ? Incoming[Number]
                                     : Backward.take(Gradient));
  }
  for (auto Read : Draft->getOps<ReadOp>())
    if (OpOperand &Outside = getOperandFor(Read);
        isa<FloatType>(elementOf(Read)) &&
        (Outside.getOperandNumber() < Carried || IsActive(Outside.get())))
      Sources.push_back(Read);

  // The writes mark where the forward pass of a turn ends.
  nn::Builder Turn(B.getLoc(), B.getContext());
  Turn.setInsertionPointToEnd(Draft->getBody());
  for (WriteOp Write : Writes)
    Write->moveBefore(Draft->getBody(), Draft->getBody()->end());
  FailureOr<SmallVector<Value>> Found =
      sweep(Turn, Goal{Sources, Objectives, Seeds},
            Kind == SweepKind::Training ? Kind : SweepKind::Plain);
  Outgoing = Found.value_or(SmallVector<Value>());
  return Found;
}

/// Whether the forward loop stacks \p V, of its own turn, for the backward one.
/// All else costs nothing to make again, or the loop is lean.
bool LoopRule::isKept(Value V) {
  Operation *Op = V.getDefiningOp();
  if (std::optional<Variable> Named = findVariable(Op))
    return Named->Is == Variable::Carried;
  return !Loop.getLean() && Op->getNumOperands() != 0 &&
         !Op->hasTrait<Rearranges>() && !getWidened(V);
}

SmallVector<Value> LoopRule::buildForward(ArrayRef<Value> Residuals) {
  IRMapping Copies;
  SmallVector<Value> Olds, Results;
  for (Value Initial : Loop.getCarried())
    Olds.push_back(Forward.carry(Initial));
  SmallVector<Operation *> Ops;
  for (Operation &Op : llvm::make_range(Draft->getBody()->begin(),
                                        Writes.front()->getIterator())) {
    if (std::optional<Variable> Named = findVariable(&Op);
        Named && Named->Is == Variable::Carried)
      Copies.map(Op.getResult(0), Olds[Named->Number]);
    Ops.push_back(&Op);
  }
  Forward.copy(Ops, Copies);
  auto Nexts = llvm::map_to_vector(
      Writes, [&](WriteOp Write) { return Copies.lookup(Write.getValue()); });
  for (auto [Old, Next] : llvm::zip(Olds, Nexts))
    Forward.setNext(Old, Next);
  for (Value Each : llvm::drop_begin(Nexts, Olds.size()))
    Forward.stack(Each);
  for (Value Kept : Residuals)
    Forward.stack(Copies.lookup(Kept));
  OpBuilder Before(Loop);
  Forward.finish(Kind == SweepKind::Appending ? B : Before);

  for (Value Kept : Residuals)
    Later.map(Kept, Backward.take(Forward.getStacked(Copies.lookup(Kept))));
  for (auto [Number, Next] : llvm::enumerate(Nexts))
    Results.push_back(Number < Olds.size() ? Forward.getLast(Olds[Number])
                                           : Forward.getStacked(Next));
  return Results;
}

SmallVector<Value> LoopRule::buildBackward(ArrayRef<Operation *> Ops) {
  Backward.copy(Ops, Later);
  Backward.setLoc(B.getLoc());
  SmallVector<Value> Sums(Loop->getNumOperands());
  for (auto [Read, Gradient] : llvm::zip_equal(Sources, Outgoing)) {
    if (!Gradient)
      continue;
    Value Own = Later.lookupOrDefault(Gradient);
    Value &Sum =
        Sums[getOperandFor(Read.getDefiningOp<ReadOp>()).getOperandNumber()];
    Sum = Sum ? Backward(Sum) + Own : Own;
  }
  size_t Carried = Incoming.size(), Sliced = Carried + Loop.getSliced().size();
  for (auto [Number, Sum] : llvm::enumerate(Sums)) {
    Value Old = Number < Carried ? Incoming[Number] : Value();
    if (Old) {
      Backward.setNext(Old, Sum ? Sum : Backward.constantLike(0, Old));
    } else if (Sum && Number < Sliced) {
      Backward.stack(Sum);
      continue;
    } else if (Sum) {
      Old = Backward.carry(B.constant(0, B.getF32Type(), shapeOf(Sum)));
      Backward.setNext(Old, Backward(Old) + Backward.toF32(Sum));
    }
    Sum = Old;
  }
  Backward.finish(B);
  for (auto [Number, Sum] : llvm::enumerate(Sums))
    if (Sum)
      Sum = B.convert(Number >= Carried && Number < Sliced
                          ? Backward.getStacked(Sum)
                          : Backward.getLast(Sum),
                      elementOf(Loop->getOperand(Number)));
  return Sums;
}

LoopDerivative LoopRule::cut() {
  llvm::SetVector<Value> Residuals;
  SmallVector<Operation *> Ops =
      inBlockOrder(findBackwardSlice(Outgoing, [&](Value V) {
        if (!V || V.getParentBlock() != Draft->getBody())
          return false;
        if (!V.getDefiningOp()->isBeforeInBlock(Writes.front()) || !isKept(V))
          return true;
        Residuals.insert(V);
        return false;
      }));
  SmallVector<Value> Results = buildForward(Residuals.getArrayRef());
  return {buildBackward(Ops), Results};
}

FailureOr<LoopDerivative> deriveLoop(nn::Builder &B, LoopOp Loop,
                                     ArrayRef<Value> Gradients,
                                     function_ref<bool(Value)> IsActive,
                                     SweepKind Kind) {
  LoopRule Rule(B, Loop, Kind);
  if (failed(Rule.sweepTurn(Gradients, IsActive)))
    return failure();
  return Rule.cut();
}

} // namespace ingot
