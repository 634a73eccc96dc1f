/// \file
/// What a planned program costs in memory, work and time.

#ifndef INGOT_COMPILER_BUDGET_MEASURES_H
#define INGOT_COMPILER_BUDGET_MEASURES_H

#include "compiler/budget/Footprint.h"

namespace ingot {

/// The start of a collective or, with no kind, the wait for one.
struct Exchange {
  std::optional<nn::Collective> Kind;
  /// Of the whole tensor, and not of a replica's share.
  int64_t Bytes = 0;
  /// The estimated time of the step's kernels up to here.
  double Seconds = 0;
  /// Of a wait: the place of its start among the step's exchanges.
  size_t Start = 0;
};

/// The launches of a step that do the same work.
struct KernelCost {
  llvm::StringRef Kind;
  /// Of the first.
  mlir::Location Loc;
  /// Of each.
  double Flops, Bytes;
  Target::Estimate Estimate;
  int64_t Runs = 0;

  double seconds() const {
    return static_cast<double>(Runs) * Estimate.Seconds;
  }
};

/// Of one step of one replica.
struct Measures {
  Footprint Memory;
  double Flops = 0;
  /// Of kernels and of the libraries' calls, once horizontal groups are merged.
  int64_t Launches = 0;
  /// Loaded and stored by all of those.
  double Bytes = 0;
  /// An estimate, which leaves communication out.
  double Seconds = 0;
  std::vector<Exchange> Exchanges;
  /// From the most time to the least.
  std::vector<KernelCost> Kernels;
};

/// \p Module is as `plan-memory` leaves it. With \p Merges, a later pass will
/// merge its concurrent launches.
Measures measure(mlir::ModuleOp Module, const Target &For, bool Merges);

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_MEASURES_H
