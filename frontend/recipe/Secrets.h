/// \file
/// Keeps passwords and tokens out of executables.

#ifndef INGOT_FRONTEND_RECIPE_SECRETS_H
#define INGOT_FRONTEND_RECIPE_SECRETS_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot::frontend {

/// Fails if an option's default, or a reader's path under those defaults, is a
/// URL with a user or with any value in its query: nothing tells a secret from
/// another value. The error does not quote the line.
void refuseCredentials(mlir::ModuleOp Module);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_SECRETS_H
