/// \file
/// What `--target` means.

#ifndef INGOT_COMPILER_DRIVER_TARGET_H
#define INGOT_COMPILER_DRIVER_TARGET_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// The options for `cpu`, `cuda`, or as in `cuda:sm_80,sm_90`.
llvm::Expected<CompileOptions> parseTarget(llvm::StringRef Target);
/// With each chip named.
std::string spellTarget(const CompileOptions &Options);

/// Unless the user has named the chips, replaces them with those that serve
/// \p Cards best, of all that the toolkit can assemble for.
void fitChipsTo(CompileOptions &Options, llvm::ArrayRef<unsigned> Cards);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_TARGET_H
