/// \file
/// The order of the passes.

#ifndef INGOT_COMPILER_DRIVER_PIPELINE_H
#define INGOT_COMPILER_DRIVER_PIPELINE_H

#include "compiler/driver/Compile.h"

namespace ingot {

/// What users call the module as the front end leaves it.
inline constexpr const char *FirstStage = "frontend";

/// Makes the passes known by name, and all of them as `ingot-pipeline`.
void registerIngotPasses();

/// From the stage that \p Options name to `exec` and the LLVM dialect, or only
/// as far as \p Last if that names a pass.
Pipeline buildPipeline(const CompileOptions &Options,
                       llvm::StringRef Last = "");

/// What users call a pass: its flag, less the project's prefix.
llvm::StringRef getStageName(const PipelineStage &Stage);

/// Runs \p Passes, and tells \p AfterEach of each that succeeds.
mlir::LogicalResult runPipeline(
    mlir::ModuleOp Module, Pipeline Passes, bool Verify,
    llvm::function_ref<void(llvm::StringRef Stage)> AfterEach = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PIPELINE_H
