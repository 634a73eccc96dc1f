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
/// The same, unless the program came as a dumped stage.
llvm::Error makePipelineError(const CompileOptions &Options);

/// Copies the executable from the cache if it is there, and adds nothing to it.
llvm::Error buildExecutable(mlir::ModuleOp Module,
                            const CompileOptions &Options,
                            llvm::StringRef Path);

/// Builds through the cache, and becomes the executable, with \p Arguments from
/// its name on. It returns only on failure.
llvm::Error buildAndRun(mlir::ModuleOp Module, const CompileOptions &Options,
                        std::vector<std::string> Arguments);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMMANDS_H
