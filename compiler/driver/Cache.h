/// \file
/// Keeps the executables that `ingot train` builds.

#ifndef INGOT_COMPILER_DRIVER_CACHE_H
#define INGOT_COMPILER_DRIVER_CACHE_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace ingot {

/// Where the executable of \p Module, fresh from the front end and fitted to
/// any budget, is or should be put. The path changes with the module, the
/// options, the processor, the compiler and the runtime. Entries unused for a
/// week are removed.
llvm::Expected<std::string> findCachePath(mlir::ModuleOp Module,
                                          const CompileOptions &Options);

/// That path, if the executable is there. It changes nothing in the cache.
std::optional<std::string> findCached(mlir::ModuleOp Module,
                                      const CompileOptions &Options);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_CACHE_H
