#include "compiler/inspect/explain/Scaling.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace ingot {

std::optional<double> parseLinkSpeed(llvm::StringRef Text) {
  Text.consume_back("/s");
  double Unit = 1;
  if (Text.consume_back("bit") || Text.consume_back("bps") ||
      Text.consume_back("b"))
    Unit /= 8;
  else if (!Text.consume_back("B") && !Text.empty() &&
           !llvm::isDigit(Text.back()))
    return std::nullopt;
  static constexpr std::array<std::pair<const char *, double>, 9> Prefixes{
      {{"k", 1e3},
       {"K", 1e3},
       {"M", 1e6},
       {"G", 1e9},
       {"T", 1e12},
       {"Ki", 0x1p10},
       {"Mi", 0x1p20},
       {"Gi", 0x1p30},
       {"Ti", 0x1p40}}};
  for (auto [Prefix, Factor] : Prefixes)
    if (Text.consume_back(Prefix)) {
      Unit *= Factor;
      break;
    }
  double Number = 0;
  if (Text.rtrim().getAsDouble(Number) || !std::isfinite(Number * Unit) ||
      Number * Unit < 1)
    return std::nullopt;
  return Number * Unit;
}

/// A ring passes a share on at each hop. An all-reduce goes round twice.
static double countHops(nn::Collective Kind, int64_t Replicas) {
  return static_cast<double>((Kind == nn::Collective::AllReduce ? 2 : 1) *
                             (Replicas - 1));
}

static double shareOf(const Exchange &Each, int64_t Replicas) {
  return static_cast<double>(Each.Bytes) / static_cast<double>(Replicas);
}

double countBytesSent(const Measures &Step, int64_t Replicas) {
  double Bytes = 0;
  for (const Exchange &Each : Step.Exchanges)
    if (Each.Kind)
      Bytes += countHops(*Each.Kind, Replicas) * shareOf(Each, Replicas);
  return Bytes;
}

double estimateEfficiency(const Measures &Step, int64_t Replicas,
                          double LinkSpeed) {
  double Waited = 0, LinkFree = 0;
  std::vector<double> Ends;
  for (const Exchange &Each : Step.Exchanges) {
    double Now = Each.Seconds + Waited;
    if (Each.Kind)
      LinkFree = std::max(LinkFree, Now) +
                 countHops(*Each.Kind, Replicas) *
                     (LinkLatency + shareOf(Each, Replicas) / LinkSpeed);
    else
      Waited += std::max(Ends[Each.Start] - Now, 0.0);
    Ends.push_back(LinkFree);
  }
  return Step.Seconds / std::max(Step.Seconds + Waited, LinkFree);
}

} // namespace ingot
