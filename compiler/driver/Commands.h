/// \file
/// What the commands of `ingot` do with a module from the front end.

#ifndef INGOT_COMPILER_DRIVER_COMMANDS_H
#define INGOT_COMPILER_DRIVER_COMMANDS_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace ingot {

/// For a pass that fails. The front end has accepted the model by then, so the
/// fault is not the user's.
llvm::Error makeInternalError();

/// The options for a `--target`: `cpu`, `cuda`, or as in `cuda:sm_80,sm_90`.
llvm::Expected<CompileOptions> parseTarget(llvm::StringRef Target);

llvm::Error buildExecutable(mlir::ModuleOp Module,
                            const CompileOptions &Options,
                            llvm::StringRef Path);

/// Builds through the cache, and becomes the executable's `train` command. It
/// returns only on failure.
llvm::Error buildAndTrain(mlir::ModuleOp Module, const CompileOptions &Options,
                          std::vector<std::string> Flags);

struct Stage {
  std::string Name, Summary;
};

/// The forms that a program goes through: the front end's, one after each pass,
/// and assembly.
std::vector<Stage> listStages(const CompileOptions &Options);

/// \p Name is one of listStages.
llvm::Error printStage(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Name, bool Locations,
                       llvm::raw_ostream &Out);
/// Writes each stage to a numbered file in \p Folder.
llvm::Error dumpStages(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Folder, bool Locations);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMMANDS_H
