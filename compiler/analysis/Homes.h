/// \file
/// Which values of a fused entry live in a global's memory.

#ifndef INGOT_COMPILER_ANALYSIS_HOMES_H
#define INGOT_COMPILER_ANALYSIS_HOMES_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// The global that each value of \p Entry is read from, or computed in.
inline llvm::DenseMap<mlir::Value, llvm::StringRef>
findHomes(nn::EntryOp Entry) {
  llvm::DenseMap<mlir::Value, llvm::StringRef> Homes;
  for (auto Read : Entry.getOps<nn::ReadOp>())
    Homes[Read] = Read.getGlobal();
  for (auto Write : Entry.getOps<nn::WriteOp>())
    Homes[Write.getValue()] = Write.getGlobal();
  return Homes;
}

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_HOMES_H
