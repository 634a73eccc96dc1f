/// \file
/// The counter-based generator behind nn.random.

#ifndef INGOT_TEST_REFERENCE_PHILOX_H
#define INGOT_TEST_REFERENCE_PHILOX_H

#include <array>
#include <cstdint>

namespace ingot::reference {

using PhiloxWords = std::array<uint32_t, 4>;

inline uint32_t lowHalf(uint64_t Bits) { return static_cast<uint32_t>(Bits); }
inline uint32_t highHalf(uint64_t Bits) { return lowHalf(Bits >> 32); }

/// Philox4x32-10, by Salmon, Moraes, Dror and Shaw.
inline PhiloxWords philox(PhiloxWords Counter, std::array<uint32_t, 2> Key) {
  for (int Round = 0; Round < 10; ++Round) {
    uint64_t First = uint64_t{0xD2511F53} * Counter[0];
    uint64_t Second = uint64_t{0xCD9E8D57} * Counter[2];
    Counter = {highHalf(Second) ^ Counter[1] ^ Key[0], lowHalf(Second),
               highHalf(First) ^ Counter[3] ^ Key[1], lowHalf(First)};
    Key[0] += 0x9E3779B9;
    Key[1] += 0xBB67AE85;
  }
  return Counter;
}

} // namespace ingot::reference

#endif // INGOT_TEST_REFERENCE_PHILOX_H
