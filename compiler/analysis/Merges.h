/// \file
/// Divides a list's planned launches into the ones that a device will make.

#ifndef INGOT_COMPILER_ANALYSIS_MERGES_H
#define INGOT_COMPILER_ANALYSIS_MERGES_H

#include "dialects/exec/Ops.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {

/// CUDA allows a kernel 4 KiB of parameters.
inline constexpr unsigned MostCudaPointers = 4096 / 8;

/// Launches that become one. They share the pointers of what they read.
struct MergedLaunch {
  llvm::SmallVector<exec::LaunchOp> Parts;
  /// With the number of each one's pointer.
  llvm::MapVector<mlir::Attribute, int64_t> Reads;
  llvm::SmallVector<mlir::Attribute> Writes, Updates;
};

/// Divides the cohort that \p First begins, which may be just that launch. Only
/// a lone part can have more than \p MostPointers.
llvm::SmallVector<MergedLaunch, 1>
divideCohort(exec::LaunchOp First, unsigned MostPointers = MostCudaPointers);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_MERGES_H
