/// \file
/// What each pass makes of the program, and of each of its lines.

#ifndef INGOT_COMPILER_INSPECT_REPORT_PASSES_H
#define INGOT_COMPILER_INSPECT_REPORT_PASSES_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/JSON.h"

namespace ingot::report {

/// Lowers \p Module as far as LLVM's dialects, and adds to \p Model:
///
/// - `passes`, each with the start of its diff.
/// - `lines`, by `file:line`: for each pass that changes the line's part of a
///   training step, `[the pass's number, the start of that part, lines left
///   out]`.
llvm::Error describePasses(mlir::ModuleOp Module, const CompileOptions &Options,
                           llvm::json::Object &Model);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_PASSES_H
