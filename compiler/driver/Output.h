/// \file
/// Writes the files that a command was asked for, whole or not at all.

#ifndef INGOT_COMPILER_DRIVER_OUTPUT_H
#define INGOT_COMPILER_DRIVER_OUTPUT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

namespace ingot {

using Printer = llvm::function_ref<void(llvm::raw_ostream &)>;

/// Whatever was at \p Path stays until the new file is whole on disk, and a
/// failure leaves nothing else. A device, a pipe or "-", which is standard
/// output, is written as it is.
llvm::Error writeOutput(llvm::StringRef Path, Printer Print);

/// Likewise, but \p Path can be only a regular file.
llvm::Error writeExecutable(llvm::StringRef Path, llvm::StringRef Bytes);

/// Flushes \p Stream, which messages call \p Name, and takes its error.
llvm::Error finishStream(llvm::raw_fd_ostream &Stream, const llvm::Twine &Name);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_OUTPUT_H
