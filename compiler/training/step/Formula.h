/// \file
/// What the host computes of a metric that is no mean over samples.

#ifndef INGOT_COMPILER_TRAINING_STEP_FORMULA_H
#define INGOT_COMPILER_TRAINING_STEP_FORMULA_H

#include "compiler/training/step/Partition.h"

namespace ingot::step {

/// See `Node` in runtime/abi/program.proto.
struct Formula {
  struct Node {
    std::string Kind;
    llvm::SmallVector<int32_t, 2> Operands = {};
    llvm::SmallVector<double, 3> Numbers = {};
    /// The value of the whole batch's graph that its report holds, if any, with
    /// the stride of its samples. A reduction over samples is `IsTotal`.
    mlir::Value Taken = {};
    int64_t Stride = 0;
    bool IsTotal = false;
  };

  /// Empty if the host cannot compute the metric. Then Obstacle says where.
  std::vector<Node> Nodes;
  mlir::Operation *Obstacle = nullptr;

  /// What one part reports for each node that takes a value.
  llvm::SmallVector<mlir::Value> takeFromPart(nn::Builder &B,
                                              Partition &Parts) const;
  /// Likewise, for a whole batch.
  llvm::SmallVector<mlir::Value> takeFromBatch(nn::Builder &B,
                                               Partition &Parts) const;
};

/// Whether \p V depends on an nn.rank.
bool isRanked(mlir::Value V);

/// \p Sum over \p Count, for the samples of any number of batches. The device
/// does all that comes before samples meet, in \p Parts, whose unit is 1.
Formula formulateForSet(Partition &Parts, mlir::Value Sum, mlir::Value Count);

/// The same for one batch, where the device does all up to the ranks.
Formula formulateForBatch(mlir::Value Sum, mlir::Value Count);

/// Lets the numbers of \p Own, for a batch of \p Rows, follow the number of
/// samples as they do in the formulas for two and three times as many. Gives
/// the op at which that fails, or null.
mlir::Operation *generalize(Formula &Own, const Formula &Twice,
                            const Formula &Thrice, int64_t Rows);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_FORMULA_H
