/// \file
/// The reverse sweep over one graph.

#ifndef INGOT_COMPILER_AUTODIFF_SWEEP_H
#define INGOT_COMPILER_AUTODIFF_SWEEP_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// What a sweep is for.
enum class SweepKind : uint8_t {
  /// The backward pass of a step, whose ops are put in their phases.
  Training,
  /// Any other, once nothing holds the result of a loop: it may replace those.
  Plain,
  /// It changes no op that is there, and so runs each loop forward once more.
  Appending,
};

/// The gradient of the sum of some objectives, each times its seed.
struct Goal {
  llvm::SmallVector<mlir::Value> Sources, Objectives, Seeds;
};

/// Appends, where \p B inserts, a backward pass for each of \p Goals through
/// all that precedes that place. Gives the gradient of each source of each in
/// turn, or null for zero. It fails at an op with no derivative.
mlir::FailureOr<llvm::SmallVector<mlir::Value>>
sweep(nn::Builder &B, llvm::ArrayRef<Goal> Goals, SweepKind Kind);

/// The ops through which the gradient of \p Objectives reaches \p Sources, in
/// order.
llvm::SmallVector<mlir::Operation *, 0> findPath(mlir::ValueRange Sources,
                                                 mlir::ValueRange Objectives);

/// One of those, or of their loops', that has no derivative, or null.
mlir::Operation *findUndifferentiable(mlir::ValueRange Sources,
                                      mlir::ValueRange Objectives);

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
           llvm::function_ref<bool(mlir::Value)> IsActive, SweepKind Kind);

} // namespace ingot

#endif // INGOT_COMPILER_AUTODIFF_SWEEP_H
