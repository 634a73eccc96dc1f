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
  /// The parameters and state that have an average, by symbol.
  std::map<std::string, const Persistent *> Averaged;

  mlir::Location locate(ast::Section::Kind Kind) const {
    return Shared.locate(Shared.Source.section(Kind)->Where);
  }
};

/// How many of an entry's \p Rows rows hold samples, by what the host says.
mlir::Value readRealRows(EntryBuilder &B, int64_t Rows);

/// The powers of two below \p Rows, largest first. Any shorter batch is a sum
/// of some of them.
llvm::SmallVector<int64_t> getSmallerRows(int64_t Rows);

/// Builds `initialize`, `prepare` and `train`, and so fills in the registry.
void buildTraining(Assembly &Whole);

/// Builds `evaluate`, for a micro-batch. If samples affect one another, there
/// is also one for each smaller power of two that the model accepts, so that
/// none sees padding. They read averages in place of their parameters. Goes on
/// to buildPrediction().
void buildEvaluation(Assembly &Whole);

/// Builds `predict` entries for each output of \p Probe, which has run the
/// model for a micro-batch with `training` false. An output whose samples
/// affect one another gets smaller entries as evaluation does.
void buildPrediction(Assembly &Whole, Elaborator &Probe);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_ENTRIES_H
