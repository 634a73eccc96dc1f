/// \file
/// The samples that training or validation draws on.

#ifndef INGOT_RUNTIME_IO_DATA_DATASET_H
#define INGOT_RUNTIME_IO_DATA_DATASET_H

#include "runtime/io/data/Column.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace ingot::runtime {

/// The part of a set that lies in one file.
struct Shard {
  /// The columns' numbers for its rows or ids.
  uint64_t First;
  uint64_t End;
  /// How many samples it gives in an epoch, and how many earlier shards give.
  uint64_t Count;
  uint64_t Index;
};

struct Dataset {
  /// One for each input.
  std::vector<Column> Columns;
  /// The number of distinct samples; at least 1.
  uint64_t Size = 1;
  /// How many samples `epochs` counts as one epoch. Less than Size when
  /// windows overlap.
  uint64_t EpochSize = 1;
  bool Shuffle = false;
  /// Whether images get their random crop and flip.
  bool Augment = false;
  /// The columns' number for each of the Size samples, in file order.
  std::function<uint64_t(uint64_t)> Select = std::identity();

  /// Empty unless the set has several files. Shuffling orders the shards, and
  /// then the samples of each WindowShards of them in turn.
  std::vector<Shard> Shards;
  size_t WindowShards = 1;
  /// The length of a sample, if the shards hold text or tokens.
  uint64_t Window = 0;

  /// The columns' number for the sample at \p Position of the endless stream
  /// that repeats the set, shuffled anew each time if Shuffle is set.
  uint64_t sampleAt(uint64_t Seed, uint64_t Position) const;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_DATASET_H
