/// \file
/// Assembles the entries of a module around the elaborated model.

#ifndef INGOT_FRONTEND_STEP_ENTRIES_H
#define INGOT_FRONTEND_STEP_ENTRIES_H

#include "frontend/step/Checks.h"
#include "frontend/step/Means.h"
#include "frontend/step/Tuning.h"

namespace ingot::frontend {

/// A module in the making.
struct Assembly {
  Compilation &Shared;
  mlir::ModuleOp Module;
  Tuning Chosen;
  Means AllMeans;
  Checks AllChecks;
  /// See checkMixing().
  std::optional<mlir::Location> Mixer;

  mlir::Location locate(ast::Section::Kind Kind) const {
    return Shared.locate(Shared.Source.section(Kind)->Where);
  }
};

/// Builds `initialize`, `prepare` and `train`, and so fills in the registry.
void buildTraining(Assembly &Whole);

/// Builds `evaluate`, for a micro-batch. If samples affect one another, there
/// is also one for each smaller power of two that the model accepts, so that
/// none sees padding.
void buildEvaluation(Assembly &Whole);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_ENTRIES_H
