#include "runtime/io/data/Order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace ingot::runtime {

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

uint64_t ceilCount(double Product) {
  constexpr double Rounding = 1e-15;
  constexpr double Most = 0x1p62;
  return static_cast<uint64_t>(
      std::ceil(std::clamp(Product * (1 - Rounding), 0.0, Most)));
}

} // namespace ingot::runtime
