/// \file
/// The samples that training or validation draws on.

#ifndef INGOT_RUNTIME_IO_DATA_DATASET_H
#define INGOT_RUNTIME_IO_DATA_DATASET_H

#include "runtime/io/data/Column.h"
#include "runtime/io/data/Sides.h"

#include <set>

namespace ingot::runtime {

/// Samples that start a stride apart.
struct Run {
  /// How many samples earlier runs have, and how many this one has.
  uint64_t Index;
  uint64_t Count;
  /// The columns' number for its first, which a shuffled epoch moves by up to
  /// Slack. So windows are cut anew, and never overlap.
  uint64_t First;
  uint64_t Slack;
};

/// How a set is read that does not fit the cache. An epoch takes one block from
/// each stratum at a time, as a window, and shuffles that window's samples.
struct Windowing {
  /// 0 for a set that is shuffled as one file is.
  uint64_t Strata = 0;
  /// The most samples in a block, or 0 if a block is a file.
  uint64_t BlockSamples = 0;

  bool operator==(const Windowing &) const = default;
};

struct Dataset {
  /// The columns' number for the \p Index th sample, in file order. \p Shifts
  /// draws how far each run is moved.
  uint64_t select(uint64_t Index,
                  std::optional<uint64_t> Shifts = std::nullopt) const;
  /// All that \p Samples may read of the columns.
  Range extentOf(Range Samples) const;
  /// The columns' number for the sample at \p Position of the endless stream
  /// that repeats the set, shuffled anew each time if Shuffle is set.
  uint64_t sampleAt(uint64_t Seed, uint64_t Position) const;

  /// One for each input.
  std::vector<Column> Columns;
  /// The samples of an epoch; at least 1.
  uint64_t Size = 1;
  bool Shuffle = false;
  /// Whether images get their random crop and flip.
  bool Augment = false;

  /// Its samples are these runs, or one side of Scattered, or else all.
  std::vector<Run> Runs;
  std::shared_ptr<const Sides> Scattered;
  bool IsHeld = false;

  /// Its samples in parts, in order, if there are strata.
  Windowing Order;
  std::vector<Range> Blocks;
  /// The sources whose files are fetched whole, and stay in the cache.
  std::set<const Shards *> Resident;
  /// Whether the blocks of other sources stay too.
  bool RetainsBlocks = false;
  /// The room in the cache for what is fetched ahead of its use.
  uint64_t AheadBytes = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_DATASET_H
