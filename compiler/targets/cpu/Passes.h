/// \file
/// Code generation for CPUs.

#ifndef INGOT_COMPILER_TARGETS_CPU_PASSES_H
#define INGOT_COMPILER_TARGETS_CPU_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/targets/cpu/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CPU_PASSES_H
