/// \file
/// The dataflow of a forward pass, between layers.

#ifndef INGOT_COMPILER_INSPECT_REPORT_GRAPH_H
#define INGOT_COMPILER_INSPECT_REPORT_GRAPH_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace ingot::report {

/// The nodes that lead to the loss and the metrics, each after those that it
/// reads. A node is an `input`, one use of a `layer` that has none within it,
/// a `call` or operator outside such layers, or a `result`.
///
/// Each has `kind`, `name`, `layer`, `line`, `type`, the numbers of the nodes
/// that it reads in `from`, and the `tensors` that it takes from other layers.
/// \p Module is fresh from the front end.
llvm::json::Array describeGraph(mlir::ModuleOp Module);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_GRAPH_H
