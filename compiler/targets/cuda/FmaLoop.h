/// \file
/// A block owns some queries, or some keys, of one head, and sweeps over the
/// other side through shared memory. A few adjacent lanes share each owned row:
/// each holds some of its features in registers, and they add up a score by
/// shuffles.

#ifndef INGOT_COMPILER_TARGETS_CUDA_FMALOOP_H
#define INGOT_COMPILER_TARGETS_CUDA_FMALOOP_H

#include "compiler/targets/cuda/FlashLoop.h"

namespace ingot::cuda {

/// How the lanes of a block divide a FlashPlan's work.
struct FmaPlan : FlashPlan {
  /// Sets the rows of \p Tensors too.
  explicit FmaPlan(FlashPlan Tensors);

  /// The features of \p Tensor that one lane holds, with any padding.
  int64_t countOwn(mlir::Value Tensor) const;
  int64_t tileBytes() const;

  /// The features that a lane moves at once.
  int64_t Width;
  /// The lanes that share a row, and the rows that each has a part of.
  int64_t Sharers, LaneRows;
  /// The swept rows in one iteration of the innermost loop.
  int64_t Stride;
};

/// Writes the code of one block. A Fragment here has a row for each of the
/// lane's own, and a column for each of its features, or for each swept row.
class FmaLoop {
public:
  /// FmaPlan::Stride adjacent swept rows.
  struct Step {
    /// An i64: the first one's place along its side.
    Reg Time;
    /// The lane's features of each swept tensor, with a row for each swept one.
    llvm::SmallVector<Fragment, 2> Tiles;
    llvm::SmallVector<Regs, 2> Statistics;
  };

  /// The arguments are as FlashLoop's.
  FmaLoop(Emitter &Elements, const FmaPlan &Plan, SharedAddress Shared,
          Reg Head, Reg Rank);

  /// With a column for each of the lane's features of \p Tensor.
  Fragment zeros(mlir::Value Tensor) const;

  /// Runs \p Body for all rows that are not known to be hidden from the whole
  /// block. It may change the elements of \p State.
  void run(llvm::ArrayRef<Fragment *> State,
           llvm::function_ref<void(const Step &)> Body);

  /// The dot products of owned tensor \p Which with the swept one.
  Fragment multiplyTransposed(const Step &Now, size_t Which) const;
  /// From the first of those, with minus infinity where the side has ended.
  ScoreTile computeScores(const Step &Now);
  /// Adds \p Weights times \p Tile to \p Sums.
  static void multiplyAdd(const Fragment &Weights, const Fragment &Tile,
                          Fragment &Sums);

  /// These move a [batch, heads, time], for each of the lane's own rows.
  Regs loadRows(mlir::Value Statistic);
  void storeRows(mlir::Value Statistic, const Regs &Values);

  /// Hands \p Store each vector of \p Sums that is no padding, with its place
  /// in a tensor like \p Like.
  void store(mlir::Value Like, const Fragment &Sums,
             llvm::function_ref<void(const Index &, Reg)> Store);

private:
  Reg ownTime(int64_t Row) const;
  Index clamp(Reg Number, int64_t Limit);
  Index locate(mlir::Value Tensor, Reg Time, Reg Vector);
  Reg load(mlir::Value Tensor, Reg Time, Reg Vector);
  void fetch(Reg Tile);
  Step getStep(Reg Tile, Reg Row) const;

  Emitter &Elements;
  IndexTable &Indices;
  Code &C;
  const FmaPlan &Plan;
  Scorer Scoring;
  SharedAddress Shared;
  Reg Lane;
  Index Head;
  /// The block's place along its own side.
  Reg Block;
  llvm::SmallVector<Fragment, 2> Owned;
};

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_FMALOOP_H
