/// \file
/// What the elements of a tensor come to.

#ifndef INGOT_RUNTIME_TRAINER_PROBE_VALUERANGE_H
#define INGOT_RUNTIME_TRAINER_PROBE_VALUERANGE_H

#include "runtime/engine/core/Device.h"
#include "runtime/support/DataType.h"

#include <limits>
#include <string>

namespace ingot::runtime {

struct ValueRange {
  /// Of the finite elements.
  float Least = std::numeric_limits<float>::infinity(), Most = -Least;
  uint64_t Count = 0, NaNs = 0, Infinities = 0;
  /// The position of the first element that is not finite.
  uint64_t FirstBad = 0;

  bool isBad() const { return NaNs + Infinities != 0; }
  void add(const ValueRange &Later);
  /// As in "from -1 to 2.5, and 3 of 40 NaN".
  std::string describe() const;
};

/// Empty unless \p Type is a floating-point one.
ValueRange measureRange(Device &Dev, const abi::Slice &Slice,
                        abi::ElementType Type);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PROBE_VALUERANGE_H
