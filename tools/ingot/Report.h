/// \file
/// The command `ingot report`.

#ifndef INGOT_TOOLS_INGOT_REPORT_H
#define INGOT_TOOLS_INGOT_REPORT_H

#include "tools/ingot/Origin.h"

namespace ingot {

/// Both replace \p Output only with a whole page, and never if it is a file
/// that they read.
llvm::Error reportModel(const Prepared &Model, llvm::StringRef Output);
/// Reads nothing outside \p Folder. A part that it cannot read is left out,
/// with a warning here and on the page.
llvm::Error reportRun(mlir::MLIRContext &Context, llvm::StringRef Folder,
                      llvm::StringRef Output);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_REPORT_H
