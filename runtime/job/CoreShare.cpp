#include "runtime/job/CoreShare.h"

#include "runtime/cpu/Cores.h"
#include "runtime/cpu/Limits.h"

#include <fmt/format.h>

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <tuple>

namespace ingot::runtime {

void undoDefaultBinding() {
  if (!std::getenv("OMPI_MCA_orte_bound_at_launch"))
    return;
  for (const char *Choice :
       {"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
        "OMPI_MCA_hwloc_base_cpu_list", "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_orte_rankfile", "OMPI_MCA_rmaps_rank_file_path"})
    if (std::getenv(Choice))
      return;
  bindToCores(::pthread_self(), allowedCores(::getppid()));
}

/// Sorts a socket's cores together, and a core's hardware threads.
static std::tuple<int, int, int> position(int Core) {
  auto Read = [&](const char *Name) {
    int Number = 0;
    std::ifstream(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", Core, Name)) >>
        Number;
    return Number;
  };
  return {Read("physical_package_id"), Read("core_id"), Core};
}

unsigned takeCoreShare(Communicator &Job, unsigned Wanted) {
  std::vector<int> Cores = allowedCores();
  std::array<char, HOST_NAME_MAX + 1> Host{};
  ::gethostname(Host.data(), HOST_NAME_MAX);
  std::vector<std::string> Seats =
      Job.gatherText(fmt::format("{} {}", Host.data(), fmt::join(Cores, ",")));
  const Place &Here = Job.place();
  size_t Sharers = std::ranges::count(Seats, Seats[Here.Rank]);
  size_t Index =
      std::count(Seats.begin(), Seats.begin() + Here.Rank, Seats[Here.Rank]);

  // The slowest replica sets the pace, so an odd core would gain nothing.
  size_t Share = Cores.size() / Sharers;
  // Under a quota the cores are shared with other jobs, whose use is unknown.
  if (std::optional<unsigned> Quota = cgroupQuota();
      Quota && *Quota / Here.LocalSize < Share)
    return std::max(1U, *Quota / Here.LocalSize);
  if (Share >= std::max(Wanted, 1U)) {
    std::vector<std::tuple<int, int, int>> Order(Cores.size());
    std::ranges::transform(Cores, Order.begin(), position);
    std::ranges::sort(Order);
    Cores.clear();
    for (auto [Socket, Physical, Core] :
         std::span(Order).subspan(Index * Order.size() / Sharers, Share))
      Cores.push_back(Core);
    bindToCores(::pthread_self(), Cores);
  }
  return std::max<size_t>(Share, 1);
}

} // namespace ingot::runtime
