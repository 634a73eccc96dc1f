/// \file
/// Assembles the entries of a module around the elaborated model.

#ifndef INGOT_COMPILER_TRAINING_STEP_ENTRIES_H
#define INGOT_COMPILER_TRAINING_STEP_ENTRIES_H

#include "compiler/training/step/Checks.h"
#include "compiler/training/step/Graph.h"
#include "compiler/training/step/Means.h"

namespace ingot::step {

/// A module in the making.
struct Assembly {
  explicit Assembly(Model &Source)
      : Source(Source), Module(Source.module()), Chosen(Source.tuning()),
        AllChecks(Source) {}

  Model &Source;
  mlir::ModuleOp Module;
  const Tuning &Chosen;
  Means AllMeans;
  Checks AllChecks;
  /// See checkMixing().
  std::optional<mlir::Location> Mixer;
  /// The parameters and state that have an average, by symbol.
  std::map<std::string, const Persistent *> Averaged;

  mlir::Location modelLoc() const { return Source.locate(Source.modelBlock()); }
  mlir::Location trainLoc() const { return Source.locate(Source.trainBlock()); }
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
/// model for a micro-batch with `training` false. Each also gets one for a
/// single sample or, if its samples affect one another, those that evaluation
/// gets.
void buildPrediction(Assembly &Whole, Elaboration &Probe);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_ENTRIES_H
