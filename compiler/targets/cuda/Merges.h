/// \file
/// Divides a list's planned launches into the ones that a device will make.

#ifndef INGOT_COMPILER_TARGETS_CUDA_MERGES_H
#define INGOT_COMPILER_TARGETS_CUDA_MERGES_H

#include "dialects/exec/Ops.h"
#include "runtime/abi/Cuda.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {

/// Launches that become one. They share the pointers of what they read.
struct MergedLaunch {
  llvm::SmallVector<exec::LaunchOp> Parts;
  /// With the number of each one's pointer.
  llvm::MapVector<mlir::Attribute, int64_t> Reads;
  llvm::SmallVector<mlir::Attribute> Writes, Updates;
};

/// Divides the horizontal group that \p First begins, which may be just that
/// launch. A lone part is never divided, and fusion has kept it to CUDA's
/// limit.
llvm::SmallVector<MergedLaunch, 1>
divideGroup(exec::LaunchOp First, unsigned MostPointers = abi::MostPointers);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_MERGES_H
