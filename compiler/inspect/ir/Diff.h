/// \file
/// What a pass has changed, for people to read.

#ifndef INGOT_COMPILER_INSPECT_IR_DIFF_H
#define INGOT_COMPILER_INSPECT_IR_DIFF_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace ingot {

/// The hunks of a unified diff, or nothing if the texts are the same. One new
/// op renumbers all after it, so lines that differ only in their indentation or
/// in the numbers of their values count as equal, if those values do.
std::string diffStages(llvm::StringRef Before, llvm::StringRef After);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_IR_DIFF_H
