/// \file
/// Puts several kernels side by side in one launch.

#ifndef INGOT_COMPILER_CODEGEN_MERGEDKERNEL_H
#define INGOT_COMPILER_CODEGEN_MERGEDKERNEL_H

#include "dialects/exec/Ops.h"
#include "dialects/kernel/Ops.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {

using KernelsByName = llvm::MapVector<mlir::StringAttr, kernel::FuncOp>;

/// The type of each pointer of \p Merged, unless one has none or several.
std::optional<llvm::SmallVector<mlir::Type>>
findPointerTypes(exec::MergedOp Merged, mlir::SymbolTable &Routines);

/// Replaces \p Merged with a kernel of its name. That takes the code of
/// \p Parts, the kernels of its routines, which all have the same lanes.
void buildMergedKernel(exec::MergedOp Merged, mlir::TypeRange Pointers,
                       const KernelsByName &Parts);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_MERGEDKERNEL_H
