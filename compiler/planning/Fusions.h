/// \file
/// Building nn.fusion ops.

#ifndef INGOT_COMPILER_PLANNING_FUSIONS_H
#define INGOT_COMPILER_PLANNING_FUSIONS_H

#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"

namespace ingot {

/// Builds a fusion of clones of \p Ops, which are in an order that can run. Its
/// operands are the values that they use from elsewhere.
nn::FusionOp buildFusion(mlir::OpBuilder &B, mlir::Location Loc,
                         nn::Skeleton Kind,
                         llvm::ArrayRef<mlir::Operation *> Ops,
                         mlir::ValueRange Outputs);

} // namespace ingot

#endif // INGOT_COMPILER_PLANNING_FUSIONS_H
