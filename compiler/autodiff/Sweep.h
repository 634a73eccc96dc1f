/// \file
/// The reverse sweep over one graph.

#ifndef INGOT_COMPILER_AUTODIFF_SWEEP_H
#define INGOT_COMPILER_AUTODIFF_SWEEP_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// Appends, where \p B inserts, the backward pass of all that precedes that
/// place. Gives the gradient of each of \p Sources, or null for zero, given
/// \p Seeds for \p Objectives. With \p Labels, ops are put in their phases.
///
/// It may replace loops, so the caller must hold no result of one.
mlir::FailureOr<llvm::SmallVector<mlir::Value>>
sweep(nn::Builder &B, mlir::ValueRange Sources, mlir::ValueRange Objectives,
      mlir::ValueRange Seeds, bool Labels);

struct LoopDerivative {
  /// For each operand; null is zero.
  llvm::SmallVector<mlir::Value> Gradients;
  /// The results of a loop that takes the old one's place, and also stacks what
  /// the derivative needs.
  llvm::SmallVector<mlir::Value> Results;
};

/// Given the \p Gradients of its results, builds the loop that runs backwards.
/// Only the operands that \p IsActive accepts need a gradient.
mlir::FailureOr<LoopDerivative>
deriveLoop(nn::Builder &B, nn::LoopOp Loop,
           llvm::ArrayRef<mlir::Value> Gradients,
           llvm::function_ref<bool(mlir::Value)> IsActive, bool Labels);

} // namespace ingot

#endif // INGOT_COMPILER_AUTODIFF_SWEEP_H
