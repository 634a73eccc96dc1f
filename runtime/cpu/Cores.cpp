#include "runtime/cpu/Cores.h"

#include "runtime/cpu/Limits.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>

namespace ingot::runtime {

/// One cpu_set_t is too small for the largest machines.
using CoreMask = std::array<cpu_set_t, 8>;

std::vector<int> allowedCores(pid_t Thread) {
  std::vector<int> Cores;
  CoreMask Mask{};
  if (::sched_getaffinity(Thread, sizeof(Mask), Mask.data()) == 0)
    for (int Core = 0; Core < int{Mask.size() * CPU_SETSIZE}; ++Core)
      if (CPU_ISSET_S(Core, sizeof(Mask), Mask.data()))
        Cores.push_back(Core);
  return Cores;
}

void bindToCore(std::thread::native_handle_type Thread, int Core) {
  bindToCores(Thread, std::span(&Core, 1));
}

void bindToCores(std::thread::native_handle_type Thread,
                 std::span<const int> Cores) {
  CoreMask Mask{};
  for (int Core : Cores)
    CPU_SET_S(Core, sizeof(Mask), Mask.data());
  ::pthread_setaffinity_np(Thread, sizeof(Mask), Mask.data());
}

unsigned usableCores() {
  unsigned Allowed = allowedCores().size();
  if (Allowed == 0)
    Allowed = std::thread::hardware_concurrency();
  return std::max(1U, std::min(Allowed, cgroupQuota().value_or(Allowed)));
}

} // namespace ingot::runtime
