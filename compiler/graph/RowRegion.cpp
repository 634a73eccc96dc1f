#include "compiler/graph/RowRegion.h"

#include "dialects/nn/Axes.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

SmallVector<MatmulOp> ingot::findLogits(Block &Graph) {
  SmallVector<Value> Scored;
  SmallVector<MatmulOp> Matmuls;
  for (Operation &Op : Graph) {
    if (isa<CrossEntropyOp, LogSoftmaxOp>(Op))
      llvm::append_range(Scored, Op.getOperands());
    if (auto Matmul = dyn_cast<MatmulOp>(Op))
      Matmuls.push_back(Matmul);
  }
  DenseSet<Operation *> Reached;
  findBackwardSlice(Scored, [&](Value V) {
    Reached.insert(V.getDefiningOp());
    return isa<Inlinable>(V.getDefiningOp());
  });
  llvm::erase_if(Matmuls, [&](MatmulOp Op) { return !Reached.contains(Op); });
  return Matmuls;
}

int64_t RowRegion::countRowAxes(Value V) const {
  int64_t Count = 1;
  for (int64_t Axis : llvm::seq(rankOf(V))) {
    Count *= shapeOf(V)[Axis];
    if (Count == Rows)
      return Axis + 1;
  }
  return 0;
}

ArrayRef<int64_t> RowRegion::getRowShape(Value V) const {
  return shapeOf(V).drop_front(countRowAxes(V));
}

ArrayRef<int64_t> RowRegion::findRowFactors(Value V,
                                            ArrayRef<int64_t> Factors) const {
  return Factors.take_front(countRowAxes(V));
}

bool RowRegion::hasRows(OpOperand &Use) const {
  Operation *Op = Use.getOwner();
  if (keepsPlaces(Op))
    return countRowAxes(Use.get()) != 0;
  AxisRule Rule = cast<Factored>(Op).getAxisRule();
  return findRowFactors(Use.get(), Rule.Operands[Use.getOperandNumber()]) ==
         findRowFactors(Op->getResult(0), Rule.Results.front());
}

bool RowRegion::isRowWise(Operation *Op) const {
  if (Op->getNumResults() != 1 || countRowAxes(Op->getResult(0)) == 0)
    return false;
  auto Known = dyn_cast<Factored>(Op);
  if (!Known)
    return keepsPlaces(Op) && hasRows(Op->getOpOperand(0));
  AxisRule Rule = Known.getAxisRule();
  ArrayRef<int64_t> Own = findRowFactors(Op->getResult(0), Rule.Results[0]);
  auto IsOwn = [&](int64_t Factor) { return llvm::is_contained(Own, Factor); };
  auto HasRows = [&](OpOperand &Use) { return hasRows(Use); };
  // A chunk has one axis for its rows, and a matmul's own axes stay apart.
  if (IsOwn(AxisRule::Mixed) || IsOwn(Rule.Shifted) ||
      llvm::none_of(Op->getOpOperands(), HasRows) ||
      (isa<MatmulOp>(Op) && (rankOf(Op->getResult(0)) != 2 || Own.size() != 1)))
    return false;
  return llvm::all_of(Op->getOpOperands(), [&](OpOperand &Use) {
    return hasRows(Use) ||
           (!Open.contains(Use.get()) &&
            llvm::none_of(Rule.Operands[Use.getOperandNumber()], IsOwn));
  });
}

bool RowRegion::isSumOverRows(Operation *Op) const {
  if (!isa<MatmulOp, ReduceOp>(Op))
    return false;
  if (auto Matmul = dyn_cast<MatmulOp>(Op);
      Matmul && (rankOf(Matmul) != 2 || Open.contains(Matmul.getLhs())))
    return false;
  AxisRule Rule = cast<Factored>(Op).getAxisRule();
  ArrayRef<int64_t> Own =
      findRowFactors(Op->getOperands().back(), Rule.Operands.back());
  return Rule.Reduces == Reduction::Sum && !Own.empty() &&
         llvm::none_of(Own, [&](int64_t Factor) {
           return llvm::is_contained(Rule.Results.front(), Factor);
         });
}

void RowRegion::visit(Operation *Op) {
  bool Waits = false, Follows = false, UsesWide = false;
  for (Value Operand : Op->getOperands()) {
    Operation *Source = Operand.getDefiningOp();
    bool IsOpen = Open.contains(Operand);
    Follows |= IsOpen;
    UsesWide |= IsOpen && 4 * countOf(Operand) > Rows * Columns;
    Waits |= !IsOpen && (Waiting.contains(Source) || Ops.contains(Source));
  }
  if (Follows && !Waits && isRowWise(Op)) {
    Ops.insert(Op);
    if (!isa<MatmulOp>(Op))
      Open.insert(Op->getResult(0));
  } else if (Follows && !Waits && isSumOverRows(Op)) {
    Ops.insert(Op);
    Sums.insert(Op);
  } else if (UsesWide) {
    Obstacle = Op;
  } else if (Follows || Waits) {
    Waiting.insert(Op);
  }
}

RowRegion::RowRegion(MatmulOp Matmul)
    : Rows(shapeOf(Matmul)[0]), Columns(shapeOf(Matmul)[1]) {
  Ops.insert(Matmul);
  Open.insert(Matmul);
  for (Operation *Op = Matmul->getNextNode(); Op && !Obstacle;
       Op = Op->getNextNode())
    visit(Op);
}

bool RowRegion::isUsedOutside(Operation *Op) const {
  return llvm::any_of(Op->getUsers(),
                      [&](Operation *User) { return !Ops.contains(User); });
}

SmallVector<Operation *> RowRegion::findWaiting() const {
  SmallVector<Operation *> Ordered;
  for (Operation &Op : *Ops.front()->getBlock())
    if (Waiting.contains(&Op))
      Ordered.push_back(&Op);
  return Ordered;
}
