/// \file
/// The pass that tells the profiler what each command does.

#ifndef INGOT_COMPILER_PROFILE_PASSES_H
#define INGOT_COMPILER_PROFILE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/profile/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_PROFILE_PASSES_H
