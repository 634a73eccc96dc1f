/// \file
/// Matrices in a block's shared memory, and how its lanes move them.

#ifndef INGOT_COMPILER_TARGETS_CUDA_TILES_H
#define INGOT_COMPILER_TARGETS_CUDA_TILES_H

#include "compiler/codegen/Index.h"
#include "compiler/targets/cuda/Intrinsics.h"

namespace ingot::cuda {

/// Of every kernel that works on tiles.
inline constexpr int64_t BlockWarps = 4, BlockLanes = BlockWarps * WarpLanes;

/// A chunk is the 8 numbers of 16 bits that a lane can move at once.
inline constexpr int64_t ChunkColumns = 8, ChunkBytes = 16;

/// A matrix of 16-bit floats, in whole chunks. Its rows come in sixteens.
struct Tile {
  /// Rows lie an odd number of chunks apart, so that the chunks of any eight
  /// adjacent rows are in different banks.
  static int64_t pitchFor(int64_t Columns) {
    return (Columns / ChunkColumns | 1) * ChunkBytes;
  }
  int64_t pitch() const { return pitchFor(Columns); }
  int64_t chunks() const { return Columns / ChunkColumns; }

  /// Visits the share of \p Lane, an i32 that counts through the block.
  void forChunks(IndexTable &Indices, Reg Lane,
                 llvm::function_ref<void(SharedAddress, const Index &Row,
                                         const Index &Columns)>
                     Visit) const;

  SharedAddress Start;
  int64_t Rows, Columns;
};

/// Stores \p Elements as \p Half. They arrive by the lane's next
/// finishCopies().
void copyChunk(Reg Elements, mlir::Type Half, SharedAddress To);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_TILES_H
