/// \file
/// What `ingot explain` says, and its two forms.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_EXPLANATION_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_EXPLANATION_H

#include "compiler/budget/Links.h"
#include "compiler/budget/Search.h"
#include "compiler/inspect/explain/CardFit.h"
#include "compiler/inspect/explain/FusionBound.h"
#include "compiler/inspect/explain/Layers.h"
#include "compiler/support/Remarks.h"

namespace ingot {

/// Remarks that differ only in their layers.
struct RemarkGroup {
  PassRemark First;
  int64_t Layers = 0;
};

struct Explanation {
  std::string Model, TargetName;
  /// With every choice made, and so never `recompute = auto`.
  Choice Chosen;
  nn::Precision Precision;
  std::optional<int64_t> Budget, HostBudget;
  int64_t Batch, Replicas;
  LinkSpeeds Speeds;
  std::optional<Target::Peak> Peak;
  Measures Step = {};
  /// Unknown for a stage after `autodiff`.
  std::optional<FusionBound> Bound = std::nullopt;
  /// The first is the whole model.
  std::vector<Layer> Layers = {};
  std::vector<PassRemark> Decisions = {};
  /// These two only if they are asked for.
  std::vector<RemarkGroup> Remarks = {};
  std::optional<CardFit> Fit = std::nullopt;

  Traffic estimateTrafficOf(int64_t Count) const {
    return estimateTraffic(Step, Count, Speeds);
  }
  /// Of the model's own FLOPs, so recomputing and padding lower it.
  double estimateShareOf(const Target::Peak &Most) const {
    return Layers.front().Flops / static_cast<double>(Replicas) / Step.Seconds /
           Most.Flops;
  }
};

/// The counts of replicas for which scaling is estimated.
inline constexpr std::array<int64_t, 10> ScalingCounts{2,  4,   8,   16,  32,
                                                       64, 128, 256, 512, 1024};

void printText(const Explanation &Facts, llvm::raw_ostream &Out);
void printJson(const Explanation &Facts, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_EXPLANATION_H
