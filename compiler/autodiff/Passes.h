/// \file
/// Reverse-mode differentiation.

#ifndef INGOT_COMPILER_AUTODIFF_PASSES_H
#define INGOT_COMPILER_AUTODIFF_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/autodiff/Passes.h.inc"

/// Attaches nn::Differentiable to every op that has a derivative.
void registerDerivatives(mlir::DialectRegistry &Registry);

} // namespace ingot

#endif // INGOT_COMPILER_AUTODIFF_PASSES_H
