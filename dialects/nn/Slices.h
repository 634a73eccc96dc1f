/// \file
/// Walks and prunes the graph of one block.

#ifndef INGOT_DIALECTS_NN_SLICES_H
#define INGOT_DIALECTS_NN_SLICES_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace ingot::nn {

/// The operands of \p Op, and what its regions use from outside.
llvm::SmallVector<mlir::Value> getInputs(mlir::Operation *Op);

/// The ops that compute \p Roots, nearest first. The search goes on only
/// through the values that \p Follows accepts. MLIR's own getBackwardSlice
/// recurses, and an unrolled model is deeper than a stack.
llvm::SmallVector<mlir::Operation *, 0>
findBackwardSlice(mlir::ValueRange Roots,
                  llvm::function_ref<bool(mlir::Value)> Follows = nullptr);

llvm::SmallVector<mlir::Operation *, 0>
inBlockOrder(llvm::ArrayRef<mlir::Operation *> Ops);

/// Erases the ops within \p Root that nothing needs.
void eraseDeadOps(mlir::Operation *Root);

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_SLICES_H
