#include "compiler/budget/Links.h"

using namespace ingot::nn;

namespace ingot {

static Link findLink(Collective Kind) {
  if (Kind == Collective::ToCard)
    return Link::ToCard;
  return Kind == Collective::ToHost ? Link::ToHost : Link::Replicas;
}

/// A ring passes a share on at each hop. An all-reduce goes round twice.
static double countHops(Collective Kind, int64_t Replicas) {
  return static_cast<double>((Kind == Collective::AllReduce ? 2 : 1) *
                             (Replicas - 1));
}

Traffic estimateTraffic(const Measures &Step, int64_t Replicas,
                        LinkSpeeds Speeds) {
  Traffic All;
  // When each link is done with all up to each exchange. A wait is for those
  // too.
  using Ends = std::array<double, std::tuple_size_v<decltype(All.Links)>>;
  std::vector<Ends> History;
  Ends Free{};
  for (const Exchange &Each : Step.Exchanges) {
    double Now = Each.Seconds + All.waited();
    if (Each.Kind) {
      auto Number = static_cast<size_t>(findLink(*Each.Kind));
      LinkLoad &Own = All.Links[Number];
      bool IsRing = Own.Which == Link::Replicas;
      double Hops = IsRing ? countHops(*Each.Kind, Replicas) : 1;
      double Bytes = Hops * static_cast<double>(Each.Bytes) /
                     static_cast<double>(IsRing ? Replicas : 1);
      double Takes = Hops * LinkLatency + Bytes / Speeds.of(Own.Which);
      Own.Bytes += Bytes;
      Own.Seconds += Takes;
      Free[Number] = std::max(Free[Number], Now) + Takes;
    } else {
      const Ends &Awaited = History[Each.Start];
      const double *Last = llvm::max_element(Awaited);
      All.Links[Last - Awaited.data()].Waited += std::max(*Last - Now, 0.0);
    }
    History.push_back(Free);
  }
  return All;
}

double estimateStep(const Measures &Step, int64_t Replicas, LinkSpeeds Speeds) {
  return Step.Seconds + estimateTraffic(Step, Replicas, Speeds).waited();
}

} // namespace ingot
