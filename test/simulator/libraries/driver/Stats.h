/// \file
/// Counts of what the process has asked of the driver.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STATS_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STATS_H

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

namespace ingot::sim {

struct Work;

class Stats {
public:
  void count(const std::string &Key, uint64_t More = 1) { Counts[Key] += More; }
  void raise(const std::string &Key, uint64_t Value) {
    Counts[Key] = std::max(Counts[Key], Value);
  }
  void countSubmission(const Work &W, bool InGraph);

  /// Counting bytes is slow, and so is done only if they will be saved.
  bool CountsBytes = false;

  /// Writes one JSON object.
  void save(const std::string &Path) const;

private:
  using Table = std::map<std::string, uint64_t>;

  Table Counts = {{"allocations", 0},     {"bytes_moved", 0},
                  {"collectives", 0},     {"convolutions", 0},
                  {"cubin_loads", 0},     {"gemms", 0},
                  {"graph_launches", 0},  {"host_waits", 0},
                  {"kernel_launches", 0}, {"launches_outside_graphs", 0},
                  {"peak_bytes", 0},      {"pinned_allocations", 0},
                  {"ptx_loads", 0}};
  std::map<std::string, Table> Tables = {{"collectives_by_kind", {}},
                                         {"convolutions_by_kind", {}},
                                         {"gemms_by_epilogue", {}}};
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STATS_H
