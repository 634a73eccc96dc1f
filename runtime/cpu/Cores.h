/// \file
/// Which cores this process may use.

#ifndef INGOT_RUNTIME_CPU_CORES_H
#define INGOT_RUNTIME_CPU_CORES_H

#include <thread>
#include <vector>

namespace ingot::runtime {

/// The cores in the calling thread's affinity mask, or none if it is unknown.
std::vector<int> allowedCores();

/// It serves only speed, so a refusal is ignored.
void bindToCore(std::thread::native_handle_type Thread, int Core);

/// The smaller of the affinity mask's size and the cgroup quota; at least 1.
unsigned usableCores();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CPU_CORES_H
