/// \file
/// This host's CPUs and NUMA nodes, as hwloc sees them.

#ifndef INGOT_RUNTIME_ENGINE_TOPOLOGY_PROCESSORS_H
#define INGOT_RUNTIME_ENGINE_TOPOLOGY_PROCESSORS_H

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime {

struct NumaNode {
  unsigned Number;
  uint64_t Bytes;
  std::vector<int> Cpus;
};

/// Leaves out what this process's cgroup forbids.
struct Processors {
  std::string Model; ///< Empty if it is unknown.
  int Sockets = 0, Cores = 0, Threads = 0;
  std::vector<NumaNode> Nodes;
};

/// Loads hwloc from \p File. Throws, saying what to do, if that fails.
Processors readProcessors(const std::string &File = "libhwloc.so.15");

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_TOPOLOGY_PROCESSORS_H
