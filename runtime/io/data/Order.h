/// \file
/// Shuffling that needs no memory for each sample.

#ifndef INGOT_RUNTIME_IO_DATA_ORDER_H
#define INGOT_RUNTIME_IO_DATA_ORDER_H

#include <cstdint>

namespace ingot::runtime {

// Checkpoints and weights rely on these functions: changing one changes the
// batches that a resumed run sees, and the samples that are held out.

/// SplitMix64's output function.
inline uint64_t scramble(uint64_t X) {
  X += 0x9e3779b97f4a7c15;
  X = (X ^ (X >> 30)) * 0xbf58476d1ce4e5b9;
  X = (X ^ (X >> 27)) * 0x94d049bb133111eb;
  return X ^ (X >> 31);
}

/// A well-mixed function of both arguments.
inline uint64_t mix(uint64_t Key, uint64_t Value) {
  return scramble(scramble(Key) ^ Value);
}

/// Where the permutation of 0 to \p Count - 1 that \p Key picks sends \p Index.
uint64_t permute(uint64_t Key, uint64_t Count, uint64_t Index);

/// Rounds up, but not on account of rounding error: 0.07 * 100 gives 7.
uint64_t ceilCount(double Product);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ORDER_H
