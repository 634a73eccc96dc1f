#include "runtime/support/Cores.h"

#include "runtime/support/HostLimits.h"

#include <fmt/format.h>

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

namespace ingot::runtime {

/// One cpu_set_t is too small for the largest machines.
using CoreMask = std::array<cpu_set_t, 8>;

static CoreMask maskOf(std::span<const int> Cores) {
  CoreMask Mask{};
  for (int Core : Cores)
    CPU_SET_S(Core, sizeof(Mask), Mask.data());
  return Mask;
}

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
  CoreMask Mask = maskOf(Cores);
  ::pthread_setaffinity_np(Thread, sizeof(Mask), Mask.data());
}

void bindProcessToCores(std::span<const int> Cores) {
  CoreMask Mask = maskOf(Cores);
  std::error_code Ignored;
  for (const auto &Task :
       std::filesystem::directory_iterator("/proc/self/task", Ignored))
    ::sched_setaffinity(std::stoi(Task.path().filename()), sizeof(Mask),
                        Mask.data());
}

std::tuple<int, int, int> positionOf(int Core) {
  auto Read = [&](const char *Name) {
    int Number = 0;
    std::ifstream(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", Core, Name)) >>
        Number;
    return Number;
  };
  return {Read("physical_package_id"), Read("core_id"), Core};
}

unsigned usableCores() {
  unsigned Allowed = allowedCores().size();
  if (Allowed == 0)
    Allowed = std::thread::hardware_concurrency();
  return std::max(1U, std::min(Allowed, cgroupQuota().value_or(Allowed)));
}

} // namespace ingot::runtime
