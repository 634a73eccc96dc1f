/// \file
/// Finds accesses by different threads that no barrier orders. It finds them in
/// whatever order the threads happen to run.

#ifndef INGOT_TEST_SIMULATOR_PTX_RACES_H
#define INGOT_TEST_SIMULATOR_PTX_RACES_H

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace ingot::ptx {

/// Names a thread between two barriers. Stamps rise through a launch, from 2 in
/// steps of 2. The low bit says that other threads did the same, unordered.
using Stamp = uint32_t;

/// The stamps that the running block has been given.
struct Clock {
  Stamp BlockStart = 2;
  Stamp PhaseStart = 2; ///< Moves on at each barrier.

  Stamp stamp(uint32_t ThreadIndex) const {
    return PhaseStart + 2 * ThreadIndex;
  }
};

/// One access, as far as races go.
struct Visit {
  Stamp Self;
  /// Accesses with stamps from OrderedFrom up to OrderedTo came before this.
  Stamp OrderedFrom, OrderedTo;
  bool Writes;
  /// A write that may meet another, since it leaves the same bytes.
  bool Repeats;
  /// A read through a cache that sees no write of this launch.
  bool NonCoherent;

  bool races(Stamp Other) const {
    return Other != 0 && Other != Self &&
           (Other < OrderedFrom || Other >= OrderedTo);
  }
};

/// The earlier access that a visit conflicts with, if Other is not zero.
struct Conflict {
  Stamp Other = 0;
  bool Wrote = false;
};

/// Who wrote and read each word of an allocation during this launch.
class History {
public:
  explicit History(uint64_t Bytes) : Pages(Bytes / PageBytes + 1) {}

  /// The bytes must be aligned to their size, which is a power of two.
  Conflict record(uint64_t Offset, unsigned Size, const Visit &V) {
    std::unique_ptr<Page> &P = Pages[Offset / PageBytes];
    if (!P)
      P = std::make_unique<Page>();
    Cell *Word = &(*P)[Offset % PageBytes / 4];
    if (Size < 4)
      return recordBytes(*Word, Offset % 4, Size, V);
    for (Cell *End = Word + Size / 4; Word != End; ++Word) {
      Conflict C =
          Word->Writer == Split ? recordBytes(*Word, 0, 4, V) : Word->record(V);
      if (C.Other)
        return C;
    }
    return {};
  }

private:
  struct Cell {
    Conflict record(const Visit &V) {
      bool Contested = V.races(Writer);
      if ((Contested && !V.Repeats) || (V.NonCoherent && Writer))
        return {Writer, true};
      if (!V.Writes)
        Reader = V.races(Reader) ? Reader | 1 : V.Self;
      else if (V.races(Reader))
        return {Reader, false};
      else
        Writer = Contested ? Writer | 1 : V.Self;
      return {};
    }

    Stamp Writer = 0, Reader = 0;
  };

  /// The Writer of a word with a cell for each byte. Its Reader says where.
  static constexpr Stamp Split = 1;
  static constexpr uint64_t PageBytes = 4096;
  using Page = std::array<Cell, PageBytes / 4>;

  [[gnu::noinline]] Conflict recordBytes(Cell &Word, unsigned First,
                                         unsigned Count, const Visit &V) {
    if (Word.Writer != Split) {
      SplitWords.push_back({Word, Word, Word, Word});
      Word = {Split, Stamp(SplitWords.size() - 1)};
    }
    for (unsigned N = First; N < First + Count; ++N)
      if (Conflict C = SplitWords[Word.Reader][N].record(V); C.Other)
        return C;
    return {};
  }

  std::vector<std::unique_ptr<Page>> Pages;
  std::vector<std::array<Cell, 4>> SplitWords;
};

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_RACES_H
