/// \file
/// What data is read for, which decides what a reader may learn from it.

#ifndef INGOT_RUNTIME_IO_DATA_PURPOSE_H
#define INGOT_RUNTIME_IO_DATA_PURPOSE_H

#include <cstdint>

namespace ingot::runtime {

enum class Purpose : uint8_t {
  /// Learns what is not known, and refuses data that the known does not cover.
  Training,
  /// As Training, but then learns anew: the model's last layer is fresh.
  Retraining,
  Validation,
  /// Learns nothing, and drops no row.
  Prediction
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_PURPOSE_H
