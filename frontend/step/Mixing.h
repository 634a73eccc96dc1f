/// \file
/// Finds out whether splitting the batch changes what a model learns.

#ifndef INGOT_FRONTEND_STEP_MIXING_H
#define INGOT_FRONTEND_STEP_MIXING_H

#include "frontend/step/Tuning.h"

namespace ingot::frontend {

/// The first place where the loss or the next state depends on which samples
/// share a micro-batch, or on how many do. \p Model has run the model block.
/// If the user has split such a batch, this warns; and it refuses a split into
/// unequal parts wherever their padding would count.
std::optional<mlir::Location>
checkMixing(Compilation &Shared, Elaborator &Model, const Tuning &Chosen);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_MIXING_H
