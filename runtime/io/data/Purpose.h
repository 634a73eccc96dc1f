/// \file
/// What data is read for, which decides what a reader may learn from it.

#ifndef INGOT_RUNTIME_IO_DATA_PURPOSE_H
#define INGOT_RUNTIME_IO_DATA_PURPOSE_H

#include <cstdint>

namespace ingot::runtime {

enum class Purpose : uint8_t {
  /// Learns what is not known.
  Training,
  Validation,
  /// Learns nothing, and drops no row.
  Prediction
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_PURPOSE_H
