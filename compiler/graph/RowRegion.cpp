#include "compiler/graph/RowRegion.h"

#include "dialects/nn/Slices.h"
#include "llvm/ADT/TypeSwitch.h"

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

bool RowRegion::isRowWise(Operation *Op) const {
  if (Op->getNumResults() != 1 || Op->getNumOperands() == 0)
    return false;
  Value First = Op->getOperand(0);
  int64_t Leading = countRowAxes(First);
  if (Leading == 0 || countRowAxes(Op->getResult(0)) == 0)
    return false;
  return llvm::TypeSwitch<Operation *, bool>(Op)
      .Case([](ReshapeOp) { return true; })
      .Case([&](BroadcastOp Wide) {
        return shapeOf(Wide).take_front(Leading) ==
               shapeOf(First).take_front(Leading);
      })
      .Case<SliceOp, ConcatOp>(
          [&](auto Cut) { return Cut.getAxis() >= Leading; })
      .Case(
          [&](ReduceOp Reduce) { return Reduce.getAxes().front() >= Leading; })
      .Case([&](MatmulOp Matmul) {
        return rankOf(First) == 2 && Leading == 1 &&
               !Open.contains(Matmul.getRhs());
      })
      .Case<SoftmaxOp, LogSoftmaxOp, ArgmaxOp, CrossEntropyOp>(
          [&](auto) { return rankOf(First) > Leading; })
      .Default(Op->hasTrait<OpTrait::Elementwise>());
}

bool RowRegion::isSumOverRows(Operation *Op) const {
  if (auto Matmul = dyn_cast<MatmulOp>(Op))
    return rankOf(Matmul) == 2 && shapeOf(Matmul.getRhs())[0] == Rows &&
           !Open.contains(Matmul.getLhs());
  auto Reduce = dyn_cast<ReduceOp>(Op);
  if (!Reduce || Reduce.getKind() != Reduction::Sum)
    return false;
  int64_t Leading = countRowAxes(Reduce.getInput());
  ArrayRef<int64_t> Axes = Reduce.getAxes();
  return std::ssize(Axes) >= Leading && Axes[Leading - 1] == Leading - 1;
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
