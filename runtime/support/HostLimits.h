/// \file
/// What the host and this process's cgroups (v1 and v2) allow it. /proc and the
/// mounts are read under \p Root.

#ifndef INGOT_RUNTIME_SUPPORT_HOSTLIMITS_H
#define INGOT_RUNTIME_SUPPORT_HOSTLIMITS_H

#include <cstdint>
#include <filesystem>
#include <optional>

namespace ingot::runtime {

/// The tightest CPU quota, in cores rounded up.
std::optional<unsigned> cgroupQuota(const std::filesystem::path &Root = "/");

struct FreeMemory {
  uint64_t Bytes;
  /// Whether a cgroup's limit is the cause, rather than the machine's size.
  bool ByCgroup;
};

/// What can be taken without swapping: cached files count as free. Nothing if
/// it is unknown.
std::optional<FreeMemory> freeMemory(const std::filesystem::path &Root = "/");

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_HOSTLIMITS_H
