/// \file
/// Which cores this process may use.

#ifndef INGOT_RUNTIME_CPU_CORES_H
#define INGOT_RUNTIME_CPU_CORES_H

#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

namespace ingot::runtime {

/// The cores in the calling thread's affinity mask, or none if it is unknown.
std::vector<int> allowedCores();

/// It serves only speed, so a refusal is ignored.
void bindToCore(std::thread::native_handle_type Thread, int Core);

/// The smaller of the affinity mask's size and the cgroup quota; at least 1.
unsigned usableCores();

/// The tightest CPU quota, in cores rounded up, of this process's cgroups (v1
/// and v2) and their ancestors. /proc and the mounts are read under \p Root.
std::optional<unsigned> cgroupQuota(const std::filesystem::path &Root = "/");

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CPU_CORES_H
