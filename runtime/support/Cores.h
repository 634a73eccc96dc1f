/// \file
/// Which cores this process may use.

#ifndef INGOT_RUNTIME_SUPPORT_CORES_H
#define INGOT_RUNTIME_SUPPORT_CORES_H

#include <sys/types.h>

#include <span>
#include <thread>
#include <tuple>
#include <vector>

namespace ingot::runtime {

/// The cores in the affinity mask of \p Thread, by default the calling one, or
/// none if it is unknown.
std::vector<int> allowedCores(pid_t Thread = 0);

/// It serves only speed, so a refusal is ignored.
void bindToCore(std::thread::native_handle_type Thread, int Core);
void bindToCores(std::thread::native_handle_type Thread,
                 std::span<const int> Cores);
/// The same for every thread that this process has.
void bindProcessToCores(std::span<const int> Cores);

/// Its socket, its physical core and itself, which sorts a socket's cores
/// together, and a core's hardware threads.
std::tuple<int, int, int> positionOf(int Core);

/// The smaller of the affinity mask's size and the cgroup quota; at least 1.
unsigned usableCores();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_CORES_H
