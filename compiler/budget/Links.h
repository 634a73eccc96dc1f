/// \file
/// What a step sends over each link, and an estimate of what that costs.

#ifndef INGOT_COMPILER_BUDGET_LINKS_H
#define INGOT_COMPILER_BUDGET_LINKS_H

#include "compiler/budget/Measures.h"

namespace ingot {

/// The two ways between a card and its host do not hinder each other.
enum class Link : uint8_t { Replicas, ToCard, ToHost };

/// In bytes per second. The defaults are 100 Gbit/s, and PCIe 4 with 16 lanes.
struct LinkSpeeds {
  double Replicas = 12.5e9, Host = 25e9;

  double of(Link Which) const {
    return Which == Link::Replicas ? Replicas : Host;
  }
};

/// The assumed delay of one message between neighbours, in seconds.
inline constexpr double LinkLatency = 5e-6;

/// Of one replica in one step.
struct LinkLoad {
  Link Which;
  double Bytes = 0;
  /// How long the link is busy, and for how much of that the kernels wait.
  double Seconds = 0, Waited = 0;

  double hidden() const { return Seconds == 0 ? 1 : 1 - Waited / Seconds; }
};

struct Traffic {
  std::array<LinkLoad, 3> Links{
      {{Link::Replicas}, {Link::ToCard}, {Link::ToHost}}};

  const LinkLoad &operator[](Link Which) const { return Links[size_t(Which)]; }
  double busiest() const {
    return std::ranges::max(Links, {}, &LinkLoad::Seconds).Seconds;
  }
  double waited() const {
    return llvm::sum_of(llvm::map_range(Links, std::mem_fn(&LinkLoad::Waited)));
  }
};

/// If each of \p Replicas, in one ring, does the work of \p Step.
Traffic estimateTraffic(const Measures &Step, int64_t Replicas,
                        LinkSpeeds Speeds);

/// The seconds of \p Step, with its waits for the links.
double estimateStep(const Measures &Step, int64_t Replicas,
                    LinkSpeeds Speeds = {});

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_LINKS_H
