/// \file
/// States what the host does: the recipe, the options and the readers.

#ifndef INGOT_FRONTEND_RECIPE_HOST_H
#define INGOT_FRONTEND_RECIPE_HOST_H

#include "frontend/recipe/Tuning.h"

namespace ingot::frontend {

/// Checks all of the program but its model and optimizer, and splits the
/// batch. Also declares the globals of the options and inputs. For
/// \p NormsByPart, see Snapshot.
Tuning declareHost(Compilation &Shared, mlir::ModuleOp Module,
                   std::optional<int64_t> MicroBatch, bool NormsByPart);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_HOST_H
