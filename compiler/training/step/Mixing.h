/// \file
/// Finds out whether splitting the batch changes what a model learns.

#ifndef INGOT_COMPILER_TRAINING_STEP_MIXING_H
#define INGOT_COMPILER_TRAINING_STEP_MIXING_H

#include "compiler/training/step/Graph.h"

namespace ingot::step {

/// The first place where the loss or the next state depends on which samples
/// share a micro-batch, or on how many do. \p Run has filled \p Graph.
/// If the user has split such a batch, this warns; and it refuses a split into
/// unequal parts wherever their padding would count.
std::optional<mlir::Location> checkMixing(Model &Source, Elaboration &Run,
                                          mlir::Block &Graph);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_MIXING_H
