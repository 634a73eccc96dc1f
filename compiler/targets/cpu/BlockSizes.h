/// \file
/// The largest blocks of the CPU's templates.

#ifndef INGOT_COMPILER_TARGETS_CPU_BLOCKSIZES_H
#define INGOT_COMPILER_TARGETS_CPU_BLOCKSIZES_H

#include <cstdint>

namespace ingot::cpu {

struct BlockSize {
  int64_t Rows, Columns;
};

/// A few rows of the left operand, so deep, fit a first-level cache.
inline constexpr int64_t MostDepth = 256;

/// Each fills half of a small second-level cache: the first with the right
/// operand alone, and the second also with sums that wait for the next pass.
inline constexpr BlockSize WideBlock{1536, 256}, BlockWithSums{384, 128};

/// For a group's rows, which take longer to pack, and whose sums cannot wait in
/// the result.
inline constexpr BlockSize GroupBlock{768, 256};
/// The queries, and the keys, that attention takes at a time.
inline constexpr int64_t AttentionBlock = 64;

inline constexpr int64_t FloatsPerCacheLine = 16;

/// Whether tiles may as well read a right operand where it lies, with rows
/// \p Stride apart, for a result of so many rows. Short rows are as good as
/// packed. Those that lie whole kibibytes apart compete for a few sets of the
/// cache.
constexpr bool servesAsRight(int64_t Stride, int64_t Rows) {
  bool Crowds = Stride % 256 == 0;
  return Stride <= 128 || Rows <= (Crowds ? 24 : 96);
}

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_BLOCKSIZES_H
