#include "compiler/planning/Fusions.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot::nn;

FusionOp ingot::buildFusion(OpBuilder &B, Location Loc, Skeleton Kind,
                            ArrayRef<Operation *> Ops, ValueRange Outputs) {
  auto Fusion =
      FusionOp::create(B, Loc, Outputs.getTypes(), Kind, ValueRange());
  OpBuilder::InsertionGuard Restore(B);
  Block *Body = B.createBlock(&Fusion.getGraph());
  IRMapping Inside;
  for (Operation *Op : Ops) {
    for (Value Operand : Op->getOperands()) {
      if (Inside.contains(Operand))
        continue;
      Inside.map(Operand, Body->addArgument(Operand.getType(), Loc));
      Fusion.getInputsMutable().append(Operand);
    }
    B.clone(*Op, Inside);
  }
  YieldOp::create(B, Loc, llvm::map_to_vector(Outputs, [&](Value Output) {
                    return Inside.lookup(Output);
                  }));
  return Fusion;
}
