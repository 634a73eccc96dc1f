/// \file
/// The `data` blocks.

#ifndef INGOT_FRONTEND_RECIPE_DATA_H
#define INGOT_FRONTEND_RECIPE_DATA_H

#include "dialects/exec/Ops.h"
#include "frontend/elaborate/Elaborator.h"

namespace ingot::frontend {

/// What `data train` says besides its readers.
struct Sampling {
  bool Shuffle = true;
  /// Null for none.
  exec::HoldoutAttr Holdout;
};

/// Refuses a name that a `data` block could not bind.
void checkInputName(Span Name);

/// Checks each reader against the inputs that it fills, and declares it.
Sampling declareData(mlir::OpBuilder &B, const Compilation &Shared,
                     Elaborator &E);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_DATA_H
