/// \file
/// The compiler's entry points: from a module of nn to object files.

#ifndef INGOT_COMPILER_DRIVER_COMPILE_H
#define INGOT_COMPILER_DRIVER_COMPILE_H

#include "compiler/targets/Target.h"
#include "mlir/IR/DialectRegistry.h"

namespace ingot {

/// Settings that change speed and never a result, beyond rounding.
struct CompileOptions {
  TargetRef For;
  /// The optional passes to leave out, by the names that users know.
  std::vector<std::string> Disabled = {};
  /// The stage that the module is at, if it is not fresh from the front end.
  std::string From = {};
  /// Whether the executable gets the probes that `--find-nan` needs.
  bool Probes = false;
  /// See `Program.origin`.
  std::string Origin = {};

  /// Whether \p Pass runs, if it is optional. A probe repeats one routine, and
  /// so needs a launch for each.
  bool enables(llvm::StringRef Pass) const {
    return !llvm::is_contained(Disabled, Pass) &&
           !(Probes && Pass == "merge-launches");
  }
};

/// Adds every dialect that the pipeline uses, and the rules attached to them.
void registerDialects(mlir::DialectRegistry &Registry);

/// For a pass that fails. The front end has accepted the model by then, so the
/// fault is not the user's, unless the program came as a dumped stage.
llvm::Error makePipelineError(const CompileOptions &Options);

/// Lowers \p Module in place, as far as the pass \p Last or else through all.
/// \p AfterEach is told of each pass that succeeds.
llvm::Error
lower(mlir::ModuleOp Module, const CompileOptions &Options,
      llvm::StringRef Last = "",
      llvm::function_ref<void(llvm::StringRef Stage)> AfterEach = nullptr);

// These take a module that has been through all passes.

llvm::Expected<std::vector<std::string>>
emitObjects(mlir::ModuleOp Module, const CompileOptions &Options,
            const Target::Packaging &How = {});
llvm::Expected<std::string> emitAssembly(mlir::ModuleOp Module,
                                         const CompileOptions &Options);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMPILE_H
