/// \file
/// The passes that decide which digits a value keeps.

#ifndef INGOT_COMPILER_PRECISION_PASSES_H
#define INGOT_COMPILER_PRECISION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/precision/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_PRECISION_PASSES_H
