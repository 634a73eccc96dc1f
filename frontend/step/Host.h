/// \file
/// States what the host does: the recipe, the options and the readers.

#ifndef INGOT_FRONTEND_STEP_HOST_H
#define INGOT_FRONTEND_STEP_HOST_H

#include "frontend/elaborate/Elaborator.h"

namespace ingot::frontend {

/// Checks all of the program but its model and optimizer, and sets the batch
/// size. Also declares the globals of the options and inputs.
void declareHost(Compilation &Shared, mlir::ModuleOp Module);

void declareGlobal(mlir::OpBuilder &B, mlir::Location Loc, nn::Role Role,
                   llvm::StringRef Name, mlir::RankedTensorType Type);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_HOST_H
