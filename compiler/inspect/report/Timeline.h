/// \file
/// What the temporary arena holds at each kernel of a step.

#ifndef INGOT_COMPILER_INSPECT_REPORT_TIMELINE_H
#define INGOT_COMPILER_INSPECT_REPORT_TIMELINE_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/JSON.h"

namespace ingot::report {

/// Lowers \p Module as far as its plan of memory, and gives:
///
/// - `arena`, the bytes of the temporary arena.
/// - `kernels` in the order of a step, each `[layer, line, skeleton]`.
/// - `buffers`, each `[first kernel, last kernel, bytes, kind, type]`.
/// - `texts`, which the strings of those two are numbers into.
/// - `lists`, each with its `first` kernel, its `end`, the `times` that it runs
///   and the kernel that starts any `backward` pass.
llvm::Expected<llvm::json::Object>
describeTimeline(mlir::ModuleOp Module, const CompileOptions &Options);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_TIMELINE_H
