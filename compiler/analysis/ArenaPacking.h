/// \file
/// Fits buffers with known lifetimes into one allocation.

#ifndef INGOT_COMPILER_ANALYSIS_ARENAPACKING_H
#define INGOT_COMPILER_ANALYSIS_ARENAPACKING_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace ingot {

struct Buffer {
  int64_t Bytes = 0;
  /// The first and last command that touch it.
  unsigned First = 0, Last = 0;
  int64_t Offset = 0;
};

/// Of any tensor in memory. cuBLASLt asks this of the shortest bias too.
inline constexpr uint64_t LeastAlignment = 16;

/// The first offset from \p Free on at which a buffer of \p Bytes is aligned.
int64_t alignBuffer(int64_t Free, int64_t Bytes);

/// Sets each offset, so that buffers which are live together do not overlap,
/// and returns the size of the arena.
int64_t packBuffers(llvm::MutableArrayRef<Buffer> Buffers);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_ARENAPACKING_H
