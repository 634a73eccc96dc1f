/// \file
/// Which rows or ids of the training data are held out.

#ifndef INGOT_RUNTIME_IO_DATA_SIDES_H
#define INGOT_RUNTIME_IO_DATA_SIDES_H

#include "runtime/support/Range.h"

#include <vector>

namespace ingot::runtime {

class Sides {
public:
  /// None is.
  Sides() = default;
  /// Those in \p Held, which rise and do not overlap.
  static Sides ofRanges(const std::vector<Range> &Held);
  /// Bit I of word W says whether row 64 * W + I is, of \p Length rows.
  static Sides ofBits(std::vector<uint64_t> Words, uint64_t Length);

  bool isHeld(uint64_t Place) const {
    return isScattered() ? (Words[Place / 64] >> Place % 64 & 1) != 0
                         : isInRanges(Place);
  }
  uint64_t countHeld() const;

  /// Whether it was made of bits. One side's rows are then found by select(),
  /// and otherwise they are ranges().
  bool isScattered() const { return !Words.empty(); }
  uint64_t select(bool OfHeld, uint64_t Index) const;
  std::vector<Range> ranges(bool OfHeld, uint64_t Length) const;

private:
  static constexpr uint64_t GroupWords = 8;

  bool isInRanges(uint64_t Place) const;

  std::vector<Range> Held;
  std::vector<uint64_t> Words;
  /// The held rows before each group of words, and last of all.
  std::vector<uint64_t> Counts;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SIDES_H
