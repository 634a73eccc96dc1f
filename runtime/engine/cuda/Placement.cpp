#include "runtime/engine/cuda/Placement.h"

#include "runtime/engine/topology/Advice.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace ingot::runtime::cuda {

namespace {
struct Claim {
  Uuid Card;
  int Visible;
  unsigned Neighbours;
};
} // namespace

int takeGpu(const Driver &Cu, Communicator &Job) {
  const Place &Own = Job.place();
  if (Own.Size == 1)
    return 0;

  // A scheduler may show each replica only its own GPU, so seeing too few is
  // no fault yet: sharing one is.
  Claim Mine{{}, 0, Own.LocalSize};
  Cu.DeviceGetCount(&Mine.Visible);
  int Ordinal = static_cast<int>(Own.LocalRank) % std::max(Mine.Visible, 1);
  int Handle = 0;
  Cu.DeviceGet(&Handle, Ordinal);
  Cu.DeviceGetUuid(&Mine.Card, Handle);

  std::vector<GpuUuid> Cards;
  for (const Claim &Next : Job.gather(Mine)) {
    if (auto Taken = std::ranges::find(Cards, Next.Card.Bytes);
        Taken != Cards.end())
      throw Error(
          "too few GPUs: replicas {} and {} would share one, as their "
          "host runs {} and shows replica {} only {}; each needs its "
          "own, so check CUDA_VISIBLE_DEVICES, use more hosts, or "
          "build with fewer replicas",
          Taken - Cards.begin(), Cards.size(), Next.Neighbours, Cards.size(),
          Next.Visible == 1 ? "1 GPU" : fmt::format("{} GPUs", Next.Visible));
    Cards.push_back(Next.Card.Bytes);
  }
  settleNearGpu(Mine.Card.Bytes, Cards, /*Warns=*/Own.LocalRank == 0);
  return Ordinal;
}

} // namespace ingot::runtime::cuda
