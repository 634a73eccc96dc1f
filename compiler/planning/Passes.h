/// \file
/// Passes that decide what runs together, when, and in which memory.

#ifndef INGOT_COMPILER_PLANNING_PASSES_H
#define INGOT_COMPILER_PLANNING_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/planning/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_PLANNING_PASSES_H
