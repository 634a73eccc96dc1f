/// \file
/// The simulated machine, as the environment describes it.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_SETTINGS_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_SETTINGS_H

#include "test/simulator/libraries/common/Layout.h"

#include "test/simulator/ptx/Module.h"

#include <cstdint>
#include <string>

namespace ingot::sim {

/// Which algorithms cuBLASLt and cuDNN have.
enum class Algorithms { All, Plain, Hungry, Late, None };

/// docs/simulator.md lists the variables.
struct Settings {
  /// Ends the process with status 2 if a variable is malformed, since a test
  /// that carried on would be testing some other machine.
  static Settings fromEnvironment();

  uint64_t Seed = 0;
  unsigned Chip = 80;
  uint64_t MemoryBytes = uint64_t(16) << 30;
  int DriverVersion = 13000;
  std::vector<PlacedGpu> Gpus;
  /// For each of the driver's devices, its place among the GPUs.
  std::vector<int> Visible;
  Algorithms Offered = Algorithms::All;
  int NcclVersion = 22809;
  bool NcclSticks = false;
  bool RealDescriptors = false;
  ptx::Permuted Fragment = ptx::Permuted::None;
  std::string StatsFile;
};

/// Ends the process with status 70, unless a test has planted the fault. It is
/// for a misuse that its caller would take for a refusal, and go around.
void stopAtFinding();

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_SETTINGS_H
