/// \file
/// Tells probabilities from logits by how they were made.

#ifndef INGOT_FRONTEND_BUILTINS_PROBABILITIES_H
#define INGOT_FRONTEND_BUILTINS_PROBABILITIES_H

#include "dialects/nn/Ops.h"

namespace ingot::frontend {

/// "sigmoid" or "softmax" if every element of \p V is a result of that function
/// which still lies from 0 to 1: moved, clipped, averaged, taken from 1 or
/// multiplied by another. Otherwise empty, as for `30 * sigmoid(x)`.
llvm::StringRef findSquashing(mlir::Value V);

/// The same for the logarithms of such values.
llvm::StringRef findLoggedSquashing(mlir::Value V);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_PROBABILITIES_H
