/// \file
/// One thread's way through the endless stream of a set.

#ifndef INGOT_RUNTIME_IO_DATA_CURSOR_H
#define INGOT_RUNTIME_IO_DATA_CURSOR_H

#include "runtime/io/data/Dataset.h"
#include "runtime/io/data/Shards.h"

namespace ingot::runtime {

/// Finds the sample at a position. That depends only on the set, the seed and
/// the position, and is quickest for positions that rise.
class Walk {
public:
  Walk(const Dataset &Set, uint64_t Seed) : Set(&Set), Seed(Seed) {}

  uint64_t sampleAt(uint64_t Position);

  /// The rest are for a sharded set. The window is that of the last position.
  size_t windowShards() const;
  const Shard &shard(size_t Member) const;
  /// The position after the window's last.
  uint64_t windowEnd() const { return End; }
  void nextWindow();

private:
  void measureWindow();

  const Dataset *Set;
  uint64_t Seed;
  uint64_t Epoch = 0;
  /// The place of the window's first shard in the epoch's order.
  size_t Rank = 0;
  uint64_t Begin = 0;
  uint64_t End = 0;
};

/// Reads samples. It keeps the files of the current window open, and has those
/// of the next ones fetched.
class Cursor {
public:
  /// No position from \p Limit on will be read.
  Cursor(const Dataset &Set, uint64_t Seed, uint64_t Limit);

  /// Writes the sample at \p Position to row \p Row of each column's batch.
  void read(uint64_t Position, std::span<std::byte *const> Batches,
            uint64_t Row);

private:
  struct Supply {
    const Shards *Files;
    std::unique_ptr<Lookahead> Ahead;
    std::vector<Hold> Held;
  };

  void enterWindow(Supply &From);

  const Dataset &Set;
  uint64_t Seed;
  uint64_t Limit;
  Walk Way;
  std::vector<Supply> Supplies;
  uint64_t HeldUntil = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CURSOR_H
