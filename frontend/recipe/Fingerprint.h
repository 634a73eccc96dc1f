/// \file
/// Hashes of what a model computes, by which stored data knows its model.

#ifndef INGOT_FRONTEND_RECIPE_FINGERPRINT_H
#define INGOT_FRONTEND_RECIPE_FINGERPRINT_H

#include "frontend/elaborate/Elaborator.h"

namespace ingot::frontend {

/// Declares exec.fingerprint, for checkpoints, and exec.weights. It traces the
/// model once more in each mode, for a number of rows that does not depend on
/// how the batch is split. See CallTrace.h for what counts.
void declareFingerprints(mlir::OpBuilder &B, mlir::Location Loc,
                         const Compilation &Shared);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_FINGERPRINT_H
