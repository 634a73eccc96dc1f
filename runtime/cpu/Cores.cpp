#include "runtime/cpu/Cores.h"

#include "runtime/support/Text.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <string>

namespace fs = std::filesystem;

namespace ingot::runtime {

static constexpr unsigned Unlimited = std::numeric_limits<unsigned>::max();

/// Empty if the file cannot be read.
static std::vector<std::string> readLines(const fs::path &Path) {
  std::vector<std::string> Lines;
  std::ifstream In(Path);
  for (std::string Line; std::getline(In, Line);)
    Lines.push_back(Line);
  return Lines;
}

static bool listsCpu(std::string_view Controllers) {
  return std::ranges::count(split(Controllers, ','), "cpu") != 0;
}

/// No quota reads as "max" in v2 and as -1 in v1; neither parses.
static unsigned quotaOf(const fs::path &Group) {
  uint64_t Period = 0;
  std::string Text;
  if (std::ifstream V2(Group / "cpu.max"); V2) {
    V2 >> Text >> Period;
  } else {
    std::ifstream(Group / "cpu.cfs_quota_us") >> Text;
    std::ifstream(Group / "cpu.cfs_period_us") >> Period;
  }
  uint64_t Quota = parseNumber<uint64_t>(Text).value_or(0);
  if (Quota == 0 || Period == 0)
    return Unlimited;
  return std::min<uint64_t>((Quota - 1) / Period + 1, Unlimited);
}

/// The least quota from \p MountPoint, which shows the cgroup \p MountRoot,
/// down to \p Group.
static unsigned quotaAlong(fs::path MountPoint, const fs::path &MountRoot,
                           const fs::path &Group) {
  unsigned Least = quotaOf(MountPoint);
  for (const fs::path &Step : Group.lexically_relative(MountRoot)) {
    if (Step == "..")
      break;
    MountPoint /= Step;
    Least = std::min(Least, quotaOf(MountPoint));
  }
  return Least;
}

/// This process's cgroup in the v2 hierarchy, or in v1's for the CPU.
static fs::path ownGroup(const fs::path &Root, bool V2) {
  for (std::string_view Line : readLines(Root / "proc/self/cgroup")) {
    // id:controllers:path
    std::vector<std::string_view> Fields = split(Line, ':');
    if (Fields.size() >= 3 && (V2 ? Fields[1].empty() : listsCpu(Fields[1])))
      return Line.substr(Fields[0].size() + Fields[1].size() + 2);
  }
  return "/";
}

std::optional<unsigned> cgroupQuota(const fs::path &Root) {
  unsigned Least = Unlimited;
  for (const std::string &Line : readLines(Root / "proc/self/mountinfo")) {
    // id parent device root mount-point options ... - type source options
    std::vector<std::string_view> Fields = split(Line, ' ');
    if (Fields.size() < 10)
      continue;
    std::string_view Type = Fields[Fields.size() - 3];
    bool V2 = Type == "cgroup2";
    if (V2 || (Type == "cgroup" && listsCpu(Fields.back())))
      Least =
          std::min(Least, quotaAlong(Root / fs::path(Fields[4]).relative_path(),
                                     Fields[3], ownGroup(Root, V2)));
  }
  return Least == Unlimited ? std::nullopt : std::optional(Least);
}

/// One cpu_set_t is too small for the largest machines.
using CoreMask = std::array<cpu_set_t, 8>;

std::vector<int> allowedCores() {
  std::vector<int> Cores;
  CoreMask Mask{};
  if (::sched_getaffinity(0, sizeof(Mask), Mask.data()) == 0)
    for (int Core = 0; Core < int{Mask.size() * CPU_SETSIZE}; ++Core)
      if (CPU_ISSET_S(Core, sizeof(Mask), Mask.data()))
        Cores.push_back(Core);
  return Cores;
}

void bindToCore(std::thread::native_handle_type Thread, int Core) {
  CoreMask Mask{};
  CPU_SET_S(Core, sizeof(Mask), Mask.data());
  ::pthread_setaffinity_np(Thread, sizeof(Mask), Mask.data());
}

unsigned usableCores() {
  unsigned Allowed = allowedCores().size();
  if (Allowed == 0)
    Allowed = std::thread::hardware_concurrency();
  return std::max(1U, std::min(Allowed, cgroupQuota().value_or(Unlimited)));
}

} // namespace ingot::runtime
