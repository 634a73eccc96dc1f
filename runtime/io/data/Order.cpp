#include "runtime/io/data/Order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace ingot::runtime {

// Checkpoints rely on these functions: changing one changes the batches that a
// resumed run sees.

/// SplitMix64's output function.
static uint64_t scramble(uint64_t X) {
  X += 0x9e3779b97f4a7c15;
  X = (X ^ (X >> 30)) * 0xbf58476d1ce4e5b9;
  X = (X ^ (X >> 27)) * 0x94d049bb133111eb;
  return X ^ (X >> 31);
}

uint64_t mix(uint64_t Key, uint64_t Value) {
  return scramble(scramble(Key) ^ Value);
}

// A Feistel network permutes a power of four; applying it until the result is
// below Count restricts it to a permutation of Count.
uint64_t permute(uint64_t Key, uint64_t Count, uint64_t Index) {
  constexpr uint64_t Rounds = 8;
  // Narrower halves than this mix poorly.
  constexpr int LeastBits = 4;
  int Bits =
      std::max(LeastBits, static_cast<int>(std::bit_width(Count - 1) + 1) / 2);
  uint64_t Mask = (uint64_t{1} << Bits) - 1;
  for (;;) {
    uint64_t High = Index >> Bits;
    uint64_t Low = Index & Mask;
    for (uint64_t Round = 0; Round < Rounds; ++Round)
      High = std::exchange(Low, High ^ (mix(Key + Round, Low) & Mask));
    Index = (High << Bits) | Low;
    if (Index < Count)
      return Index;
  }
}

uint64_t Holdout::count(uint64_t Rows, double Fraction) {
  return std::max<uint64_t>(1,
                            std::llround(Fraction * static_cast<double>(Rows)));
}

uint64_t Holdout::runStart(uint64_t Run) const {
  return static_cast<uint64_t>(__uint128_t{Run} * Rows / Held);
}

uint64_t Holdout::heldRow(uint64_t Index) const {
  uint64_t Start = runStart(Index);
  return Start + mix(Rows, Index) % (runStart(Index + 1) - Start);
}

uint64_t Holdout::keptRow(uint64_t Index) const {
  // floor(R * Kept / Held) kept rows come before run R; find the last R for
  // which that is at most Index. Each earlier run has given up one row.
  auto Run = static_cast<uint64_t>((__uint128_t{Index + 1} * Held - 1) /
                                   (Rows - Held));
  uint64_t Row = Index + Run;
  return Row < heldRow(Run) ? Row : Row + 1;
}

} // namespace ingot::runtime
