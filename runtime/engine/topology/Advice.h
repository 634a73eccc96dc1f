/// \file
/// What a job does about the topology when it starts.

#ifndef INGOT_RUNTIME_ENGINE_TOPOLOGY_ADVICE_H
#define INGOT_RUNTIME_ENGINE_TOPOLOGY_ADVICE_H

#include "runtime/engine/topology/GpuMap.h"

#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

/// What will slow a job down whose GPUs on this host are \p Used, as places in
/// \p Map.
std::vector<std::string> findSlowLinks(const GpuMap &Map,
                                       std::span<const size_t> Used,
                                       bool PeerToPeerDisabled);

/// Binds the calling thread, and so those that it starts, to the allowed CPUs
/// that are near the GPU \p Own. With \p Warns, also tells the user of slow
/// links among those of \p Job that are on this host. Both serve only speed, so
/// no failure stops the job.
void settleNearGpu(const GpuUuid &Own, std::span<const GpuUuid> Job,
                   bool Warns);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_TOPOLOGY_ADVICE_H
