/// \file
/// Assembles the entries of a module around the elaborated model.

#ifndef INGOT_COMPILER_TRAINING_STEP_ENTRIES_H
#define INGOT_COMPILER_TRAINING_STEP_ENTRIES_H

#include "compiler/training/step/InputUses.h"
#include "compiler/training/step/Means.h"
#include "compiler/training/step/Mixing.h"

namespace ingot::step {

/// A module in the making.
struct Assembly {
  explicit Assembly(Model &Source)
      : Source(Source), Module(Source.module()), Chosen(Source.tuning()),
        InputRows(Chosen.Split.Rows) {}

  Model &Source;
  mlir::ModuleOp Module;
  const Tuning &Chosen;
  Means AllMeans;
  Checks AllChecks;
  InputUses Uses;
  /// What keeps a budget from splitting the batch, if anything.
  std::optional<Obstacle> Unsplittable;
  /// The rows of each input: a replica's, or all for an entry that needs them.
  int64_t InputRows;
  /// See exec.batches.
  std::optional<std::string> WholeBatches;
  /// The parameters and state that have an average, by symbol.
  std::map<std::string, const Persistent *> Averaged;

  mlir::Location modelLoc() const { return Source.locate(Source.modelBlock()); }
  mlir::Location trainLoc() const { return Source.locate(Source.trainBlock()); }
};

/// A part of \p Rows leading rows of the inputs, whose place in the batch and
/// padding the host gives. This puts its scalars at the start of \p Graph.
Part makePaddedPart(mlir::Block &Graph, int64_t Rows);

/// The powers of two below \p Rows, largest first. Any shorter batch is a sum
/// of some of them.
llvm::SmallVector<int64_t> getSmallerRows(int64_t Rows);

/// Builds `initialize`, `prepare` and `train`, and so fills in the registry.
void buildTraining(Assembly &Whole);

/// Builds `evaluate`, for a micro-batch. If the loss compares samples, it takes
/// a whole batch instead, and there is one for each smaller power of two that
/// the model accepts, so that none sees padding. They read averages in place of
/// their parameters. Goes on to buildPrediction().
void buildEvaluation(Assembly &Whole);

/// An `output` line, as the whole batch has it with `training` false.
struct OutputShape {
  Prediction Line;
  mlir::RankedTensorType Sample;
  llvm::SmallVector<std::string> Inputs;
  std::string Label;
  bool Mixes, ScoresEachId;
};
std::vector<OutputShape> findOutputs(Elaboration &Run);

/// Builds `predict` entries for each output. Each also gets one for a single
/// sample or, if its samples affect one another, those that evaluation gets.
void buildPrediction(Assembly &Whole, llvm::ArrayRef<OutputShape> Outputs);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_ENTRIES_H
