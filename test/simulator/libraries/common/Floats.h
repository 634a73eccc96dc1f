/// \file
/// The narrow floats that the stand-in libraries round to.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_FLOATS_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_FLOATS_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace ingot::sim {

struct BFloat {
  explicit BFloat(float Value) {
    auto Wide = std::bit_cast<uint32_t>(Value);
    Bits =
        std::isnan(Value) ? 0x7fff : (Wide + 0x7fff + (Wide >> 16 & 1)) >> 16;
  }
  explicit operator float() const {
    return std::bit_cast<float>(uint32_t(Bits) << 16);
  }

  uint16_t Bits;
};

/// Keeps ten bits of each fraction, rounding ties away from zero.
inline void roundToTF32(std::vector<float> &Values) {
  for (float &X : Values)
    if (std::isfinite(X))
      X = std::bit_cast<float>((std::bit_cast<uint32_t>(X) + 0x1000) &
                               ~0x1fffU);
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_FLOATS_H
