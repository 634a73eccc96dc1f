/// \file
/// Code generation that every target shares.

#ifndef INGOT_COMPILER_CODEGEN_PASSES_H
#define INGOT_COMPILER_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/codegen/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_PASSES_H
