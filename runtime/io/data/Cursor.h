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

  /// The rest are of the last position's window, which for a set with no strata
  /// is all of it, as one block, for good.
  std::span<const Range> blocks() const { return Blocks; }
  /// Which of those has that position's sample.
  size_t member() const { return Member; }
  /// The position after its last.
  uint64_t windowEnd() const {
    return Set->Order.Strata == 0 ? UINT64_MAX : Ends.back();
  }
  void nextWindow();

private:
  uint64_t windowCount() const;
  void fillWindow();
  uint64_t indexAt(uint64_t Position);

  const Dataset *Set;
  uint64_t Seed;
  uint64_t Epoch = 0;
  uint64_t Window = 0;
  /// The position of the window's first sample, and the one after each block's
  /// last if they were not shuffled.
  uint64_t Begin = 0;
  std::vector<uint64_t> Ends;
  std::vector<Range> Blocks;
  size_t Member = 0;
};

/// Reads samples. It keeps the current window of remote files open, and has the
/// next ones fetched.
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
    /// For each block of the window, its pieces in order.
    std::vector<std::vector<Hold>> Held;
  };

  std::vector<std::vector<Shards::Piece>> listPieces(const Walk &At,
                                                     const Shards &Files) const;
  void enterWindow(Supply &From);
  const OpenShard *findNear(const Column &Own, uint64_t Sample) const;

  const Dataset &Set;
  uint64_t Seed;
  uint64_t Limit;
  Walk Way;
  std::vector<Supply> Supplies;
  uint64_t HeldUntil = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CURSOR_H
