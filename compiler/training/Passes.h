/// \file
/// Passes that wrap the grad op in what a whole step needs.

#ifndef INGOT_COMPILER_TRAINING_PASSES_H
#define INGOT_COMPILER_TRAINING_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/training/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_TRAINING_PASSES_H
