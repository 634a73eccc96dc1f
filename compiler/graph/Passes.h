/// \file
/// Passes that rewrite the graph into few, simple primitives.

#ifndef INGOT_COMPILER_GRAPH_PASSES_H
#define INGOT_COMPILER_GRAPH_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/graph/Passes.h.inc"

/// Attaches nn::Decomposable to the ops that have no kernel of their own.
void registerDecompositions(mlir::DialectRegistry &Registry);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_PASSES_H
