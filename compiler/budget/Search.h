/// \file
/// Finds the cheapest settings that fit a budget.

#ifndef INGOT_COMPILER_BUDGET_SEARCH_H
#define INGOT_COMPILER_BUDGET_SEARCH_H

#include "compiler/budget/Measures.h"

namespace ingot {

/// Values for the settings of these names.
struct Choice {
  int64_t MicroBatch;
  nn::Recompute Recompute;
  double Recomputed = 1;
  nn::Sharding Shard = nn::Sharding::None;
  nn::Offload Offload = nn::Offload::None;

  /// What \p Settings come to if no budget varies them.
  static Choice of(exec::SettingsOp Settings);

  auto operator<=>(const Choice &) const = default;
};

/// As the setting `shard` takes it.
llvm::StringRef wordFor(nn::Sharding Shard);
/// As in `micro_batch = 4 and recompute = full`.
std::string describe(const Choice &Chosen);

struct Trial {
  Choice Chosen;
  Measures Costs;
};

/// Plans the model for a choice, or gives nothing if the model does not allow
/// it.
using Planner = llvm::function_ref<std::optional<Measures>(const Choice &)>;

struct Outcome {
  /// The fastest that fits or, if none does, the smallest.
  Trial Best;
  /// What the settings give without a budget.
  Trial Unconstrained;
  size_t Trials;
};

/// Whether \p Memory is within both budgets of \p Settings.
bool fits(const Footprint &Memory, exec::SettingsOp Settings);

/// The ways to hold the state that \p Settings leave open, from the least
/// traffic to the most. The rest of each is Choice::of().
llvm::SmallVector<Choice> listHomes(exec::SettingsOp Settings, bool HasCard);

/// Varies what \p Settings, which have a budget, leave open, among \p Homes. It
/// offloads only if nothing else fits. It fails only if the model cannot be
/// planned as it stands. The peak of a refused plan is always a budget that
/// this accepts.
std::optional<Outcome> search(exec::SettingsOp Settings,
                              llvm::ArrayRef<Choice> Homes, Planner Plan);

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_SEARCH_H
