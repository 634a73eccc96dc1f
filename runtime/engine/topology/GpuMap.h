/// \file
/// This host's GPUs and the paths between them, as NVML sees them.

#ifndef INGOT_RUNTIME_ENGINE_TOPOLOGY_GPUMAP_H
#define INGOT_RUNTIME_ENGINE_TOPOLOGY_GPUMAP_H

#include "runtime/engine/topology/NvmlApi.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

/// What names a GPU to both CUDA and NVML, which number them differently.
using GpuUuid = std::array<unsigned char, 16>;

/// "GPU-" and the digits, as nvidia-smi prints them.
std::string formatUuid(const GpuUuid &Uuid);

struct GpuPath {
  unsigned NvLinks = 0;
  /// Absent where the driver does not tell, as in some virtual machines.
  std::optional<nvml::Level> Pcie;

  /// That of `nvidia-smi topo -m`: "NV4", "PIX" and so on.
  std::string label() const;
};

struct MappedGpu {
  /// Each is empty if the driver does not tell.
  std::string Name, Uuid, BusId;
  /// Those nearest to it; empty if that is unknown.
  std::vector<int> Cpus, Nodes;
  /// To each GPU in the map. Its own entry means nothing.
  std::vector<GpuPath> Paths;
};

/// In nvidia-smi's order, whatever CUDA_VISIBLE_DEVICES says.
using GpuMap = std::vector<MappedGpu>;

/// Loads NVML. The map is empty on a machine with no NVIDIA driver. Throws if
/// there is one that fails.
GpuMap readGpuMap();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_TOPOLOGY_GPUMAP_H
