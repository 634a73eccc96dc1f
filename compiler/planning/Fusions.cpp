#include "compiler/planning/Fusions.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

FusionOp ingot::buildFusion(OpBuilder &B, Location Loc, Skeleton Kind,
                            ArrayRef<Operation *> Ops, ValueRange Outputs) {
  llvm::SmallPtrSet<Operation *, 32> Own(llvm::from_range, Ops);
  llvm::SmallSetVector<Value, 16> Inputs;
  for (Operation *Op : Ops)
    for (Value Operand : Op->getOperands())
      if (!Own.contains(Operand.getDefiningOp()))
        Inputs.insert(Operand);
  auto Fusion =
      FusionOp::create(B, Loc, Outputs.getTypes(), Kind, Inputs.getArrayRef());
  OpBuilder::InsertionGuard Restore(B);
  Block *Body = B.createBlock(&Fusion.getGraph());
  IRMapping Inside;
  for (Value Input : Inputs)
    Inside.map(Input, Body->addArgument(Input.getType(), Loc));
  for (Operation *Op : Ops)
    B.clone(*Op, Inside);
  YieldOp::create(B, Loc, llvm::map_to_vector(Outputs, [&](Value Output) {
                    return Inside.lookup(Output);
                  }));
  return Fusion;
}
