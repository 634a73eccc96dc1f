/// \file
/// Makes an executable of a module, and runs it.

#ifndef INGOT_TOOLS_INGOT_BUILD_H
#define INGOT_TOOLS_INGOT_BUILD_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace ingot {

/// Copies the executable from the cache if it is there, and adds nothing to it.
llvm::Error buildExecutable(mlir::ModuleOp Module,
                            const CompileOptions &Options,
                            llvm::StringRef Path);

/// Builds through the cache, and becomes the executable, with \p Arguments from
/// its name on. It returns only on failure.
llvm::Error buildAndRun(mlir::ModuleOp Module, const CompileOptions &Options,
                        std::vector<std::string> Arguments);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_BUILD_H
