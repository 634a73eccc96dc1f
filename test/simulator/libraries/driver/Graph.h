/// \file
/// Captured work, and its replay.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_GRAPH_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_GRAPH_H

#include "test/simulator/libraries/driver/Scheduler.h"

#include <vector>

namespace ingot::sim {

/// Each stream that joins a capture gets a lane, and clocks count by lanes.
/// Lane 0 is the stream that began it.
class Graph {
public:
  size_t addLane() {
    Tails.emplace_back();
    return Tails.size() - 1;
  }

  const Clock &tail(size_t Lane) const { return Tails[Lane]; }
  void orderAfter(size_t Lane, const Clock &Point) { Tails[Lane].merge(Point); }
  void append(size_t Lane, SharedWork New);

  /// An event, and the point that it stands for.
  using Record = std::pair<CUevent, Clock>;
  void record(size_t Lane, CUevent Marker) {
    Records.emplace_back(Marker, Tails[Lane]);
  }

  /// Whether lane 0 has waited for the work of every other.
  bool isJoined() const;

  /// Submits the work after what \p Origin holds. Lanes stay as unordered as
  /// they were captured. Gives the events to record, on the scheduler's clock.
  std::vector<Record> replay(Scheduler &Tasks, Scheduler::QueueId Origin) const;

  struct Node {
    SharedWork What;
    size_t Lane;
    Clock After;
  };
  const std::vector<Node> &nodes() const { return Nodes; }

private:
  std::vector<Node> Nodes;
  std::vector<Record> Records;
  std::vector<Clock> Tails;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_GRAPH_H
