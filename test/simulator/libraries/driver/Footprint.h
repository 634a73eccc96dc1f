/// \file
/// The bytes that a task reads and writes. Device and pinned addresses never
/// coincide, so one footprint holds both.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_FOOTPRINT_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_FOOTPRINT_H

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace ingot::sim {

struct Range {
  uint64_t Begin = 0, End = 0;

  bool overlaps(Range Other) const {
    return Begin < Other.End && Other.Begin < End;
  }
};

class Footprint {
public:
  void add(uint64_t Address, uint64_t Size, bool Stores);

  /// Must follow add() before the next two are used.
  void normalize();

  /// Those read and those written, each once.
  uint64_t countBytes() const;

  /// A byte that one footprint writes and the other touches.
  std::optional<uint64_t> conflict(const Footprint &Other) const;

private:
  std::vector<Range> Reads, Writes;
};

/// Gathers a kernel's many small accesses, at a bit for each byte.
class AccessLog {
public:
  /// The access must be aligned to its size, which is at most 32.
  void add(uint64_t Address, uint32_t Size, bool Stores) {
    uint64_t Number = Address / PageBytes;
    Cached &Slot = Cache[Number % Cache.size()];
    if (!Slot.Bits || Slot.Number != Number)
      Slot = {Number, &Pages[Number]};
    (*Slot.Bits)[Stores][Address % PageBytes / 64] |=
        ((uint64_t(1) << Size) - 1) << Address % 64;
  }

  void addTo(Footprint &Result) const;

private:
  static constexpr uint64_t PageBytes = 4096;
  /// The loads, and then the stores.
  using Page = std::array<std::array<uint64_t, PageBytes / 64>, 2>;
  struct Cached {
    uint64_t Number = 0;
    Page *Bits = nullptr;
  };

  std::map<uint64_t, Page> Pages;
  std::array<Cached, 61> Cache;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_FOOTPRINT_H
