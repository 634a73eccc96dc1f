/// \file
/// What `ingot explain` says, and its two forms.

#ifndef INGOT_COMPILER_EXPLAIN_EXPLANATION_H
#define INGOT_COMPILER_EXPLAIN_EXPLANATION_H

#include "compiler/budget/Least.h"
#include "compiler/budget/Search.h"
#include "compiler/explain/Decisions.h"
#include "compiler/explain/Layers.h"

namespace ingot {

struct Explanation {
  std::string Model, TargetName;
  Machine Target;
  /// With every choice made, and so never `recompute = auto`.
  Choice Chosen;
  nn::Precision Precision;
  std::optional<int64_t> Budget;
  int64_t Batch, Replicas;
  bool Shard;
  /// In bytes per second.
  double LinkSpeed;
  Measures Step = {};
  LeastWork Least = {};
  /// The first is the whole model.
  std::vector<Layer> Layers = {};
  std::vector<Decision> Decisions = {};
};

/// The counts of replicas for which scaling is estimated.
inline constexpr std::array<int64_t, 10> ScalingCounts{2,  4,   8,   16,  32,
                                                       64, 128, 256, 512, 1024};

void printText(const Explanation &Facts, llvm::raw_ostream &Out);
void printJson(const Explanation &Facts, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_EXPLAIN_EXPLANATION_H
