/// \file
/// All that a report says of a model.

#ifndef INGOT_COMPILER_INSPECT_REPORT_MODEL_H
#define INGOT_COMPILER_INSPECT_REPORT_MODEL_H

#include "compiler/driver/Compile.h"
#include "compiler/support/Remarks.h"
#include "llvm/Support/JSON.h"

namespace ingot::report {

/// The JSON of `explain`, and beside it `graph`, `timeline`, `passes` and
/// `lines`. It generates no machine code, and so needs no toolkit. \p Module is
/// as fitToBudget leaves it, and stays so; \p Budget is what that decided.
llvm::Expected<llvm::json::Object>
describeModel(mlir::ModuleOp Module, const CompileOptions &Options,
              const std::optional<PassRemark> &Budget);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_MODEL_H
