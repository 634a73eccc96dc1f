/// \file
/// The `explain` command.

#ifndef INGOT_COMPILER_DRIVER_EXPLAIN_H
#define INGOT_COMPILER_DRIVER_EXPLAIN_H

#include "compiler/driver/Compile.h"
#include "compiler/explain/Decisions.h"
#include "llvm/Support/Error.h"

namespace ingot {

struct ExplainOptions {
  bool Json = false;
  /// In bytes per second.
  double LinkSpeed;
};

/// Lowers \p Module as far as its plan of memory, which takes no toolkit, no
/// data and no memory for the model. \p Budget is what fitToBudget decided.
llvm::Error explain(mlir::ModuleOp Module, const CompileOptions &Options,
                    const std::optional<Decision> &Budget,
                    const ExplainOptions &Form, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_EXPLAIN_H
