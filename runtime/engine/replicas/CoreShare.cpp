#include "runtime/engine/replicas/CoreShare.h"

#include "runtime/support/Cores.h"
#include "runtime/support/HostLimits.h"

#include <fmt/format.h>

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <tuple>

namespace ingot::runtime {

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
    std::ranges::transform(Cores, Order.begin(), positionOf);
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
