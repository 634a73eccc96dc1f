/// \file
/// Which values of a fused graph live in the memory of a global or a variable.

#ifndef INGOT_COMPILER_ANALYSIS_HOMES_H
#define INGOT_COMPILER_ANALYSIS_HOMES_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// What each value of \p Graph is read from, or computed in.
inline llvm::DenseMap<mlir::Value, llvm::StringRef>
findHomes(mlir::Block &Graph) {
  llvm::DenseMap<mlir::Value, llvm::StringRef> Homes;
  for (auto Read : Graph.getOps<nn::ReadOp>())
    Homes[Read] = Read.getGlobal();
  for (auto Write : Graph.getOps<nn::WriteOp>())
    Homes[Write.getValue()] = Write.getGlobal();
  return Homes;
}

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_HOMES_H
