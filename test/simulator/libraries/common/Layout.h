/// \file
/// The simulated GPUs, and the wires between them.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_LAYOUT_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_LAYOUT_H

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace ingot::sim {

/// No NVIDIA GPU has more.
inline constexpr size_t MostNvLinks = 18;

struct PlacedGpu {
  /// The far end of an NVLink that is not another GPU.
  static constexpr int Switch = -1;

  /// Absent if the machine does not tell.
  std::optional<unsigned> Node;
  std::vector<unsigned> Cpus;
  /// The PCIe host bridge, and then each switch on the way down.
  std::vector<std::string> Bridges;
  /// The far end of each link.
  std::vector<int> NvLinks;
  /// The functions of NVML that may not tell of it.
  std::vector<std::string> Denied = {};
};

/// Reads a machine file, whose format docs/simulator.md gives. Ends the process
/// with status 2 if that fails.
std::vector<PlacedGpu> readLayout(const std::string &Path);

/// \p Count GPUs behind one PCIe switch.
std::vector<PlacedGpu> plainLayout(int Count);

/// What tells a GPU from the others in every process.
std::array<unsigned char, 16> uuidOf(int Gpu);

inline constexpr const char *DeviceName = "Ingot simulator (not a GPU)";

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_LAYOUT_H
