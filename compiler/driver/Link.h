/// \file
/// Joins a model's object file and the runtime into one executable.

#ifndef INGOT_COMPILER_DRIVER_LINK_H
#define INGOT_COMPILER_DRIVER_LINK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot {

/// The running compiler.
std::string getCompilerPath();
/// The runtime's archives, which lie in `lib/ingot` beside the compiler's
/// `bin`.
std::vector<std::string> getRuntimeArchives();
/// The folder beside them that holds DuckDB, or nothing if there is none.
std::string findParquetFolder();

/// Whatever was at \p Path stays until the new executable is whole.
llvm::Error linkExecutable(llvm::ArrayRef<std::string> Objects,
                           llvm::StringRef Path);

/// Likewise.
llvm::Error copyExecutable(llvm::StringRef From, llvm::StringRef Path);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_LINK_H
