/// \file
/// Vector clocks, which say what is certain to have run before what.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_CLOCK_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_CLOCK_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace ingot::sim {

/// For each queue, a count of its first tasks.
class Clock {
public:
  uint64_t operator[](size_t Queue) const {
    return Queue < Counts.size() ? Counts[Queue] : 0;
  }

  void tick(size_t Queue) {
    Counts.resize(std::max(Counts.size(), Queue + 1));
    ++Counts[Queue];
  }

  void merge(const Clock &Other) {
    Counts.resize(std::max(Counts.size(), Other.Counts.size()));
    for (size_t I = 0; I < Counts.size(); ++I)
      Counts[I] = std::max(Counts[I], Other[I]);
  }

  bool covers(const Clock &Other) const {
    for (size_t I = 0; I < Other.Counts.size(); ++I)
      if ((*this)[I] < Other[I])
        return false;
    return true;
  }

  uint64_t total() const {
    return std::accumulate(Counts.begin(), Counts.end(), uint64_t(0));
  }

private:
  std::vector<uint64_t> Counts;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_CLOCK_H
