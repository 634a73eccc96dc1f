#include "compiler/inspect/explain/Scaling.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace ingot {

std::optional<double> parseLinkSpeed(llvm::StringRef Text) {
  // Each way, and for PCIe with 16 lanes at the four fifths that copies reach.
  static constexpr std::array<std::pair<const char *, double>, 6> Named{
      {{"pcie3", 12.5e9},
       {"pcie4", 25e9},
       {"pcie5", 50e9},
       {"nvlink3", 300e9},
       {"nvlink4", 450e9},
       {"nvlink5", 900e9}}};
  for (auto [Name, Speed] : Named)
    if (Text.equals_insensitive(Name))
      return Speed;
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

double estimateEfficiency(const Measures &Step, int64_t Replicas,
                          LinkSpeeds Speeds) {
  return Step.Seconds / estimateStep(Step, Replicas, Speeds);
}

} // namespace ingot
