/// \file
/// `Program.origin`: what a report needs to compile a run's model again.

#ifndef INGOT_TOOLS_INGOT_ORIGIN_H
#define INGOT_TOOLS_INGOT_ORIGIN_H

#include "compiler/driver/Compile.h"
#include "compiler/support/Remarks.h"
#include "frontend/syntax/Snapshot.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace ingot {

/// A model that is ready for the passes.
struct Prepared {
  /// As fitToBudget leaves it.
  mlir::ModuleOp Module;
  const frontend::Snapshot &Source;
  /// What fitToBudget decided.
  const std::optional<PassRemark> &Budget;
  const CompileOptions &Options;
};

/// JSON of the redacted sources and definitions, the target, and the plan that
/// a budget chose, which another machine might choose differently. \p Cpu is as
/// `--cpu` gave it. It has no sources if it is \p Stripped.
std::string describeOrigin(const Prepared &Model, llvm::StringRef Cpu,
                           bool Stripped);

struct Origin {
  mlir::OwningOpRef<mlir::ModuleOp> Module;
  frontend::Snapshot Source;
  std::optional<PassRemark> Budget;
  CompileOptions Options;
};

/// Compiles what describeOrigin wrote, and reads no file.
llvm::Expected<Origin> restoreOrigin(mlir::MLIRContext &Context,
                                     llvm::StringRef Json);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_ORIGIN_H
