/// \file
/// The text of the `topo` command.

#ifndef INGOT_RUNTIME_ENGINE_TOPOLOGY_REPORT_H
#define INGOT_RUNTIME_ENGINE_TOPOLOGY_REPORT_H

#include <span>
#include <string>

namespace ingot::runtime {

/// This host's CPUs, NUMA nodes, GPUs and links. A part that cannot be read is
/// replaced by the reason.
std::string describeTopology();

/// "0-3,8" for ascending \p Numbers, and "N/A" for none.
std::string formatRanges(std::span<const int> Numbers);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_TOPOLOGY_REPORT_H
