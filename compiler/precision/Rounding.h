/// \file
/// Chooses the activations that are stored in 16 bits.

#ifndef INGOT_COMPILER_PRECISION_ROUNDING_H
#define INGOT_COMPILER_PRECISION_ROUNDING_H

#include "compiler/precision/Origins.h"

namespace ingot {

struct Roundings {
  /// The f32 values that their users should see rounded: each matmul's result,
  /// after what its kernel can add, and the residual stream. With the operands
  /// of matmuls, these are what a backward pass keeps; it computes the
  /// arithmetic between them again, in f32.
  llvm::SmallVector<mlir::Value, 0> Stored;
  /// The users that still see them in f32: those that lead to a result through
  /// no matmul or statistic, as from a regression's prediction to its loss.
  llvm::DenseSet<mlir::Operation *> Exact;
};

Roundings findRoundings(mlir::Block &Forward, const Origins &From);

} // namespace ingot

#endif // INGOT_COMPILER_PRECISION_ROUNDING_H
