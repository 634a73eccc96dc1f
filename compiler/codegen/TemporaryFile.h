/// \file
/// A file that carries bytes to or from another tool.

#ifndef INGOT_COMPILER_CODEGEN_TEMPORARYFILE_H
#define INGOT_COMPILER_CODEGEN_TEMPORARYFILE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileUtilities.h"

namespace ingot {

/// It is removed when this goes, or when a signal ends the process.
class TemporaryFile {
public:
  llvm::Error create(llvm::StringRef Extension, llvm::StringRef Contents);
  llvm::StringRef path() const { return Path; }

private:
  llvm::SmallString<128> Path;
  llvm::FileRemover Remover;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_TEMPORARYFILE_H
