/// \file
/// Does at once, for all turns of a loop, what an op does in one.

#ifndef INGOT_COMPILER_GRAPH_BATCHING_H
#define INGOT_COMPILER_GRAPH_BATCHING_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// A value of a turn, outside the loop.
struct OfTurns {
  mlir::Value Whole;
  /// If so, it has a first axis for the turns. Otherwise all turns share it.
  bool Varies = true;
};

/// Whether batch() takes \p Op, of whose operands those that \p Varies accepts
/// differ by turn.
bool canBatch(mlir::Operation *Op,
              llvm::function_ref<bool(mlir::Value)> Varies);
/// The results of \p Op for each of \p Times turns.
llvm::SmallVector<mlir::Value> batch(nn::Builder &B, mlir::Operation *Op,
                                     llvm::ArrayRef<OfTurns> Operands,
                                     int64_t Times);

/// Whether \p Op sums along an axis that the turns can join.
bool canSumTurns(mlir::Operation *Op);
/// The sum of its results over \p Times turns.
mlir::Value sumTurns(nn::Builder &B, mlir::Operation *Op,
                     llvm::ArrayRef<OfTurns> Operands, int64_t Times);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_BATCHING_H
