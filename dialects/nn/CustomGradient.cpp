/// \file
/// What the ops around a user's own derivative say of it.

#include "dialects/nn/Slices.h"

using namespace mlir;

namespace ingot::nn {

LogicalResult CustomGradientOp::verify() {
  if (!getIncoming().getDefiningOp<IncomingOp>() ||
      !llvm::equal(getInputs().getTypes(), getGradients().getTypes()))
    return emitOpError("needs an nn.incoming, and a gradient like each input");
  return success();
}

SmallVector<Operation *, 0> CustomGradientOp::getRule() {
  Operation *First = getOutput().getDefiningOp();
  DenseSet<Value> Follow{getOutput(), getIncoming()};
  auto Follows = [&](Value V) { return Follow.contains(V); };
  SmallVector<Operation *, 0> Rule;
  for (Operation *Op :
       inBlockOrder(findBackwardSlice(getGradients(), [&](Value V) {
         return !Follows(V) && V.getDefiningOp() &&
                V.getParentBlock() == First->getBlock() &&
                First->isBeforeInBlock(V.getDefiningOp());
       })))
    if (llvm::any_of(Op->getOperands(), Follows)) {
      Follow.insert_range(Op->getResults());
      Rule.push_back(Op);
    }
  return Rule;
}

/// Whether \p Op is linear in the operands that \p Varies accepts.
static bool isLinearIn(Operation *Op, function_ref<bool(Value)> Varies) {
  auto IsTerm = [&](Value V) { return Varies(V) || getConstant(V) == 0.0; };
  OperandRange Operands = Op->getOperands();
  if (!isa<FloatType>(elementOf(Op->getResult(0))))
    return false;
  if (isa<AddOp, SubOp, NegOp, CastOp, ConcatOp, CumsumOp, ScatterAddOp,
          PickGradOp, SelectOp>(Op))
    return llvm::all_of(Operands, [&](Value V) {
      return IsTerm(V) || !isa<FloatType>(elementOf(V));
    });
  if (auto Reduce = dyn_cast<ReduceOp>(Op))
    return Reduce.getKind() == Reduction::Sum;
  if (isa<DivOp>(Op) || Op->hasTrait<Rearranges>())
    return llvm::none_of(Operands.drop_front(), Varies);
  return isa<MulOp, MatmulOp, ExpertsOp, ConvOp, ConvInputGradOp>(Op) &&
         llvm::count_if(Operands, Varies) == 1;
}

bool CustomGradientOp::isLinear() {
  DenseSet<Value> Linear{getIncoming()};
  auto Varies = [&](Value V) { return Linear.contains(V); };
  for (Operation *Op : getRule()) {
    if (llvm::none_of(Op->getOperands(), Varies))
      continue;
    if (!isLinearIn(Op, Varies))
      return false;
    Linear.insert_range(Op->getResults());
  }
  return llvm::all_of(getGradients(), [&](Value V) {
    return Varies(V) || getConstant(V) == 0.0;
  });
}

} // namespace ingot::nn
