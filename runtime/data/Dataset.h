/// \file
/// The samples that training or validation draws on.

#ifndef INGOT_RUNTIME_DATA_DATASET_H
#define INGOT_RUNTIME_DATA_DATASET_H

#include "runtime/data/Column.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace ingot::runtime {

struct Dataset {
  /// One for each input.
  std::vector<Column> Columns;
  /// The number of distinct samples; at least 1.
  uint64_t Size = 1;
  /// How many samples `epochs` counts as one epoch. Less than Size when
  /// windows overlap.
  uint64_t EpochSize = 1;
  bool Shuffle = false;
  /// The columns' number for each of the Size samples, in file order.
  std::function<uint64_t(uint64_t)> Select = std::identity();

  /// The columns' number for the sample at \p Position of the endless stream
  /// that repeats the set, shuffled anew each time if Shuffle is set.
  uint64_t sampleAt(uint64_t Seed, uint64_t Position) const;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_DATASET_H
