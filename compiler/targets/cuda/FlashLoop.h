/// \file
/// The loop of FlashAttention-2, which attention's kernels have in common. A
/// block owns some queries, or some keys, of one head. It holds those in
/// registers, and sweeps over the other side through two buffers in shared
/// memory: one fills while the other is read. Scores only ever exist in
/// registers, the block's own rows by a tile.

#ifndef INGOT_COMPILER_TARGETS_CUDA_FLASHLOOP_H
#define INGOT_COMPILER_TARGETS_CUDA_FLASHLOOP_H

#include "compiler/codegen/Emitter.h"
#include "compiler/codegen/Scores.h"
#include "compiler/targets/cuda/Fragments.h"

namespace ingot::cuda {

/// Which tensors the loop reads, and in how large pieces.
struct FlashPlan {
  /// These leave the rows to be chosen.
  static FlashPlan forQueries(nn::AttentionOp Op);
  static FlashPlan forQueries(nn::AttentionGradOp Op);
  static FlashPlan forKeys(nn::AttentionGradOp Op);

  /// Takes the largest pieces that fit in registers and in \p MostShared bytes.
  /// For each of its rows, a block keeps \p Sums sums, and \p Scores numbers
  /// for each row of a tile.
  void chooseRows(int64_t Sums, int64_t Scores, int64_t MostShared);

  int64_t ownLength() const { return nn::shapeOf(Owned.front())[1]; }
  int64_t sweptLength() const { return nn::shapeOf(Swept.front())[1]; }
  /// The heads of the query that share one of the key.
  int64_t group() const {
    int64_t Own = nn::shapeOf(Owned.front())[2],
            Other = nn::shapeOf(Swept.front())[2];
    return OwnsQueries ? Own / Other : Other / Own;
  }
  /// For one head of what is owned.
  int64_t blocks() const {
    return llvm::divideCeilSigned(ownLength(), OwnRows);
  }
  int64_t tiles() const {
    return llvm::divideCeilSigned(sweptLength(), TileRows);
  }
  bool isRagged() const { return sweptLength() % TileRows != 0; }
  int64_t bufferBytes() const;
  int64_t sharedBytes() const;

  /// The attention, or its gradient.
  mlir::Operation *Op;
  bool OwnsQueries;
  /// These are [batch, time, heads, size].
  llvm::SmallVector<mlir::Value> Owned, Swept;
  /// These are [batch, heads, time], and are swept too.
  llvm::SmallVector<mlir::Value> Statistics = {};
  int64_t OwnRows = 0, TileRows = 0;
};

/// Some blocks of a gradient own keys and the others queries. Both compute the
/// weights, and in return each element has one owner, with no atomics and no
/// second launch. Gives the number of blocks for one head of the key.
int64_t emitBothSides(
    Code &C, const FlashPlan &ByKeys, const FlashPlan &ByQueries,
    llvm::function_ref<void(bool OwnsQueries, Reg Head, Reg Rank)> Emit);

/// Of a block's side, the piece that has the number \p Rank. Those with the
/// most work come first.
Reg findBlock(const FlashPlan &Plan, Reg Rank);

/// The first and the end of the tiles that the block sweeps, in all its lanes.
std::pair<Reg, Reg> findTiles(const Scorer &Scoring, const FlashPlan &Plan,
                              const Index &Head, Reg Block);

/// The scores of a block's rows by some of the other side.
struct ScoreTile {
  const Score &at(int64_t Row, int64_t Column) const {
    return All[Row * (std::ssize(All) / Rows) + Column];
  }
  Fragment values() const;
  /// \p Weights, as dropout leaves them.
  Fragment drop(Fragment Weights) const;

  int64_t Rows;
  llvm::SmallVector<Score, 0> All = {};
};

/// Where element \p At of the gradient of operand \p Which goes: a result of
/// \p Op, and the place in it.
std::pair<mlir::Value, Index> placeGradient(IndexTable &Indices,
                                            nn::AttentionGradOp Op,
                                            unsigned Which, const Index &At);

/// Writes the code of one block.
class FlashLoop {
public:
  /// What one step of the loop works on, in the order of the plan.
  struct Step {
    Reg Number;
    llvm::SmallVector<Tile> Tiles;
    llvm::SmallVector<SharedAddress> Statistics;
  };

  /// \p Head is one of what is owned, and counts through all samples. The
  /// blocks with the most work have the lowest numbers \p Rank. This starts the
  /// loop, and loads what is owned.
  FlashLoop(Emitter &Elements, const FlashPlan &Plan, SharedAddress Shared,
            Reg Head, Reg Rank);

  const Warp &warp() const { return Lanes; }
  /// In pairs.
  const Fragment &owned(size_t Which) const { return Owned[Which]; }

  /// Runs \p Body for each tile that is not known to be hidden, of each head
  /// that meets the block's own. It may change the elements of \p State.
  void run(llvm::ArrayRef<Fragment *> State,
           llvm::function_ref<void(const Step &)> Body);

  /// From the first owned tensor times the first swept one, with minus infinity
  /// where the tile has ended. They have yet to be multiplied by lateScale().
  ScoreTile computeScores(const Step &Now);
  double lateScale() const { return ScalesFirst ? 1 : Scoring.Rule.Scale; }
  /// One of the step's statistics, for each of the lane's columns of scores.
  Regs loadColumns(SharedAddress Statistic) const;

  /// These move a [batch, heads, time], for each of the lane's own rows.
  Regs loadRows(mlir::Value Statistic);
  void storeRows(mlir::Value Statistic, const Regs &Values);

  /// Rounds \p Sums and stores them as the block's rows of \p Result. \p Place
  /// finds there an element of a [batch, time, heads, size].
  void store(mlir::Value Result, const Fragment &Sums,
             llvm::function_ref<Index(const Index &)> Place = nullptr);

private:
  Index locateTime(Reg Piece, int64_t Rows, const Index &Row, int64_t Length);
  Index locateOwnRow(int64_t Row);
  void selectHead(const Index &OfQuery);
  Index locate(mlir::Value Like, int64_t Size, const Index &Time,
               const Index &Feature) const;
  void fetch(const Tile &To, mlir::Value Tensor, Reg Piece);
  void fetch(const Step &Next);
  Step getStep(Reg Number) const;
  Reg isEdge(Reg Number) const;
  void hideEdges(Fragment &Scores, Reg Number) const;
  ScoreTile change(const Fragment &Products, Reg Number);

  Emitter &Elements;
  IndexTable &Indices;
  Code &C;
  const FlashPlan &Plan;
  Scorer Scoring;
  /// Otherwise the scale costs nothing, as a part of each exponent.
  bool ScalesFirst;
  SharedAddress Shared;
  Reg Lane;
  Warp Lanes;
  /// Of the query, as is each head whose name does not say otherwise.
  int64_t Heads;
  Index Head, Sample, HeadInSample, KeyHeadInSample;
  /// The block's place along its own side, and the tiles that it sweeps.
  Reg Block, Begin, End;
  llvm::SmallVector<Fragment, 2> Owned;
};

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_FLASHLOOP_H
