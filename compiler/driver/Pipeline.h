/// \file
/// The order of the passes.

#ifndef INGOT_COMPILER_DRIVER_PIPELINE_H
#define INGOT_COMPILER_DRIVER_PIPELINE_H

#include "compiler/codegen/cpu/Processor.h"
#include "compiler/driver/Compile.h"
#include "mlir/Pass/Pass.h"

#include <vector>

namespace ingot {

/// Makes the passes known by name, for `ingot-opt` and textual pipelines.
void registerIngotPasses();

cpu::Processor chooseProcessor(const CompileOptions &Options);

using Pipeline = std::vector<std::unique_ptr<mlir::Pass>>;

/// From the stage that \p Options name to `exec` and the LLVM dialect, or only
/// as far as \p Last if that names a pass.
Pipeline buildPipeline(const CompileOptions &Options,
                       llvm::StringRef Last = "");

/// What users call a pass: its flag, less the project's prefix.
llvm::StringRef getStageName(const mlir::Pass &Stage);

/// Whether a program is right without it, if slower or larger.
bool isOptional(const mlir::Pass &Stage);

/// Runs \p Passes, and tells \p AfterEach of each that succeeds.
mlir::LogicalResult runPipeline(
    mlir::ModuleOp Module, Pipeline Passes, bool Verify,
    llvm::function_ref<void(llvm::StringRef Stage)> AfterEach = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PIPELINE_H
