#include "runtime/engine/topology/Advice.h"

#include "runtime/engine/topology/Report.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <tuple>

namespace ingot::runtime {

using Gpus = std::vector<size_t>;

/// Less is faster. A path that is unknown is not blamed.
static int costOf(const GpuPath &Path) {
  if (Path.NvLinks != 0 || !Path.Pcie)
    return -1;
  return static_cast<int>(*Path.Pcie);
}

/// From here on, traffic goes through a CPU.
static constexpr int SlowCost = static_cast<int>(nvml::Level::HostBridge);

namespace {
/// Some GPUs, and the slowest path that it takes to join them. Data can be
/// passed along, so a slow path between two that a third joins does no harm.
struct Group {
  Gpus Members;
  size_t From = 0, To = 0;
  int Cost = -1;
};
} // namespace

/// Grows a group from \p First to \p Size of \p Among, always by the fastest
/// path, as Prim's algorithm does.
static Group grow(const GpuMap &Map, size_t First, Gpus Among, size_t Size) {
  Group Grown{{First}};
  std::erase(Among, First);
  while (Grown.Members.size() < Size) {
    size_t From = First, To = Among.front();
    for (size_t Inside : Grown.Members)
      for (size_t Outside : Among)
        if (costOf(Map[Inside].Paths[Outside]) < costOf(Map[From].Paths[To]))
          std::tie(From, To) = std::pair(Inside, Outside);
    if (int Cost = costOf(Map[From].Paths[To]); Cost > Grown.Cost)
      std::tie(Grown.From, Grown.To, Grown.Cost) = std::tuple(From, To, Cost);
    Grown.Members.push_back(To);
    std::erase(Among, To);
  }
  std::ranges::sort(Grown.Members);
  return Grown;
}

static std::string describeSlowPath(const GpuMap &Map, const Group &Job) {
  std::string Text = fmt::format(
      "GPU{} and GPU{} are joined by a slow path ({}), through the CPU, which "
      "limits every all-reduce",
      Job.From, Job.To, Map[Job.From].Paths[Job.To].label());
  Gpus All(Map.size());
  std::iota(All.begin(), All.end(), 0);
  // One that the driver does not name is not this container's to use.
  std::erase_if(All, [&](size_t Gpu) { return Map[Gpu].Uuid.empty(); });
  Group Best = Job;
  for (size_t First : All)
    if (Group Other = grow(Map, First, All, Job.Members.size());
        Other.Cost < Best.Cost)
      Best = Other;
  if (Best.Cost == Job.Cost)
    return Text + "; `topo` shows the links";
  return fmt::format(
      "{}; these are joined better: CUDA_DEVICE_ORDER=PCI_BUS_ID "
      "CUDA_VISIBLE_DEVICES={}",
      Text, fmt::join(Best.Members, ","));
}

/// Empty unless two of the GPUs have a path that avoids the CPU.
static std::string describeBypass(const GpuMap &Map, const Gpus &Used) {
  std::string Text;
  int Least = SlowCost;
  for (size_t From : Used)
    for (size_t To : Used) {
      const GpuPath &Path = Map[From].Paths[To];
      if (From >= To || (Path.NvLinks == 0 && !Path.Pcie) ||
          costOf(Path) >= Least)
        continue;
      Least = costOf(Path);
      Text = fmt::format("NCCL_P2P_DISABLE sends data through host memory, and "
                         "bypasses the fast path ({}) between GPU{} and GPU{}",
                         Path.label(), From, To);
    }
  return Text;
}

std::vector<std::string> findSlowLinks(const GpuMap &Map,
                                       std::span<const size_t> Used,
                                       bool PeerToPeerDisabled) {
  std::vector<std::string> Warnings;
  if (Used.size() < 2)
    return Warnings;
  Group Job = grow(Map, Used.front(), {Used.begin(), Used.end()}, Used.size());
  if (Job.Cost >= SlowCost)
    Warnings.push_back(describeSlowPath(Map, Job));
  if (std::string Bypass = describeBypass(Map, Job.Members);
      PeerToPeerDisabled && !Bypass.empty())
    Warnings.push_back(Bypass);
  return Warnings;
}

/// It only narrows what the launcher or the user has allowed.
static void bindNear(const GpuMap &Map, size_t Own) {
  std::vector<int> Allowed = allowedCores(), Near;
  if (Allowed.empty() || Map[Own].Cpus.empty())
    return;
  std::ranges::set_intersection(Allowed, Map[Own].Cpus,
                                std::back_inserter(Near));
  if (Near.empty())
    return warn(fmt::format("the replica on GPU{} may use only CPUs {}, and "
                            "the CPUs near that GPU are {}",
                            Own, formatRanges(Allowed),
                            formatRanges(Map[Own].Cpus)));
  bindToCores(::pthread_self(), Near);
}

void settleNearGpu(const GpuUuid &Own, std::span<const GpuUuid> Job,
                   bool Warns) {
  GpuMap Map;
  try {
    Map = readGpuMap();
  } catch (const Error &Failure) {
    if (Warns)
      note(fmt::format("the GPUs' links are unknown: {}", Failure.what()));
  }
  Gpus Used;
  for (const GpuUuid &Card : Job) {
    auto Found = std::ranges::find(Map, formatUuid(Card), &MappedGpu::Uuid);
    if (Found == Map.end())
      continue;
    Used.push_back(Found - Map.begin());
    if (Card == Own)
      bindNear(Map, Used.back());
  }
  if (!Warns)
    return;
  const char *Disabled = std::getenv("NCCL_P2P_DISABLE");
  for (const std::string &Warning :
       findSlowLinks(Map, Used, Disabled && parseNumber<int>(Disabled) == 1))
    warn(Warning);
}

} // namespace ingot::runtime
