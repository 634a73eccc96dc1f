#include "dialects/nn/Slices.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace ingot::nn {

SmallVector<Value> getInputs(Operation *Op) {
  llvm::SetVector<Value> Inputs(llvm::from_range, Op->getOperands());
  if (!Op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    getUsedValuesDefinedAbove(Op->getRegions(), Inputs);
  return SmallVector<Value>(Inputs.getArrayRef());
}

SmallVector<Operation *, 0>
findBackwardSlice(ValueRange Roots, function_ref<bool(Value)> Follows) {
  llvm::SetVector<Operation *> Slice;
  auto Include = [&](Value V) {
    if (!Follows || Follows(V))
      Slice.insert(V.getDefiningOp());
  };
  llvm::for_each(Roots, Include);
  size_t Visited = 0;
  while (Visited < Slice.size())
    llvm::for_each(getInputs(Slice[Visited++]), Include);
  return Slice.takeVector();
}

SmallVector<Operation *, 0> inBlockOrder(ArrayRef<Operation *> Ops) {
  SmallVector<Operation *, 0> Ordered(Ops);
  llvm::sort(Ordered, std::mem_fn(&Operation::isBeforeInBlock));
  return Ordered;
}

void eraseDeadOps(Operation *Root) {
  Root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *Op) {
    if (Op != Root && Op->getNumResults() > 0 && isOpTriviallyDead(Op))
      Op->erase();
  });
}

} // namespace ingot::nn
