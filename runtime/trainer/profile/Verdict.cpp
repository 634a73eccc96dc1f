#include "runtime/trainer/profile/Verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ingot::runtime::profile {

/// In percent of a step.
static constexpr double WorthNaming = 20;

static std::string blameData(const Profile &Found, const Setup &Job) {
  auto [Least, Most] =
      std::ranges::minmax_element(Found.Replicas, {}, &Split::Data);
  std::string Who =
      Most->Data > 2 * Least->Data
          ? fmt::format(", most on replica {}", Most - Found.Replicas.begin())
          : "";
  const char *Advice = "move the files to a faster disk";
  if (Job.DataIsRemote)
    Advice = "raise INGOT_CACHE_SIZE until the data fits, or copy it to a "
             "local disk";
  else if (Job.DecodesImages)
    Advice = Job.OnGpu ? "store smaller images, or give the process more cores"
                       : "store smaller images, or lower --threads to leave "
                         "their readers a core";
  return fmt::format("waiting for data takes {:.0f}% of a step{}: {}",
                     shareOf(Found.Job.Data, Found.Job.total()), Who, Advice);
}

static std::string blameLink(const Profile &Found, const Setup &Job) {
  if (Job.Offloads)
    return fmt::format(
        "copies that are not hidden take {:.0f}% of a step: raise `batch`, or "
        "offload less, with `moments = bf16` or more `replicas`",
        shareOf(Found.Job.Communication, Found.Job.total()));
  return fmt::format(
      "communication that is not hidden takes {:.0f}% of a step: {}; `topo "
      "--measure` times the link",
      shareOf(Found.Job.Communication, Found.Job.total()),
      Job.Shards ? "try `shard = false`, or raise `batch`"
                 : "raise `batch`, or lower `replicas`");
}

static std::string blameReplica(const Profile &Found, const Setup &Job) {
  auto [Least, Most] =
      std::ranges::minmax_element(Found.Replicas, {}, &Split::Compute);
  return fmt::format(
      "replica {} computes for {:.1f} ms a step, and replica {} for only "
      "{:.1f}: look for other load on its {}",
      Most - Found.Replicas.begin(), Most->Compute,
      Least - Found.Replicas.begin(), Least->Compute,
      Job.OnGpu ? "GPU, or choose another with CUDA_VISIBLE_DEVICES"
                : "cores, and give all replicas the same --threads");
}

static std::string blameHost(const Profile &Found, const Setup &) {
  return fmt::format("the host's work between steps takes {:.0f}% of a step: "
                     "raise `batch`, or put --out on a faster disk",
                     shareOf(Found.Job.Host, Found.Job.total()));
}

static std::string adviseOnCompute(const Profile &Found, const Setup &Job) {
  double Update =
      shareOf(Found.millisecondsIn(abi::Work::UPDATE), Found.Job.total());
  if (Update >= 2 * WorthNaming)
    return fmt::format("the update alone is {:.0f}%, so {}", Update,
                       Found.Replicas.size() > 1 && !Job.Shards
                           ? "try `shard = true`"
                           : "raise `batch`");
  if (Found.Limit.HasFasterTypes)
    return "try `precision = bf16`";
  if (Job.HasBudget)
    return "raise `memory` if it forces recomputing or small micro-batches, "
           "or else `replicas`";
  return Job.OnGpu ? "add GPUs with `replicas`"
                   : "add cores with --threads, or hosts with `replicas`";
}

static std::string blameCompute(const Profile &Found, const Setup &Job) {
  double Flops = 0;
  for (const Row &Each : Found.Rows)
    Flops += Each.Flops;
  double Rate = rateOf(Flops, Found.Replicas[Found.slowest()].Compute);
  std::string Speed = Rate > 0 && Found.Limit.Flops > 0
                          ? fmt::format(", at {:.0f}% of the ceiling",
                                        shareOf(Rate * 1e9, Found.Limit.Flops))
                          : "";
  return fmt::format("compute takes {:.0f}% of a step{}: {}",
                     shareOf(Found.Job.Compute, Found.Job.total()), Speed,
                     adviseOnCompute(Found, Job));
}

Verdict judge(const Profile &Found, const Setup &Job) {
  struct Loss {
    const char *Kind;
    double Milliseconds;
    std::string (*Blame)(const Profile &, const Setup &);
  };
  auto [Fastest, Slowest] =
      std::ranges::minmax(Found.Replicas, {}, &Split::Compute);
  std::array<Loss, 4> Losses = {
      {{"data", Found.Job.Data, blameData},
       {"communication", Found.Job.Communication, blameLink},
       {"straggler", Slowest.Compute - Fastest.Compute, blameReplica},
       {"host", Found.Job.Host, blameHost}}};
  Loss Worst = std::ranges::max(Losses, {}, &Loss::Milliseconds);
  if (shareOf(Worst.Milliseconds, Found.Job.total()) < WorthNaming)
    return {"compute", blameCompute(Found, Job)};
  return {Worst.Kind, Worst.Blame(Found, Job)};
}

} // namespace ingot::runtime::profile
