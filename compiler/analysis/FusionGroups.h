/// \file
/// Partitions an entry into kernels.

#ifndef INGOT_COMPILER_ANALYSIS_FUSIONGROUPS_H
#define INGOT_COMPILER_ANALYSIS_FUSIONGROUPS_H

#include "dialects/nn/Ops.h"
#include "llvm/ADT/SetVector.h"

#include <vector>

namespace ingot {

/// Why a kernel is not part of the one that computes what it reads.
struct FusionObstacle {
  mlir::Value Stored;
  const char *Reason = nullptr;
};

/// The ops of one kernel, or else one loop or collective.
///
/// A member is computed by this kernel alone. The kernel reads a member only
/// where it computes it: at the same element or, in a row kernel, in the same
/// row. So a member needs no memory unless another kernel reads it.
struct FusionGroup {
  nn::Skeleton Kind = nn::Skeleton::Map;
  /// What the kernel loops over. With no reduction, all of it is Outer.
  nn::ReductionSpace Space;
  llvm::SmallVector<mlir::Operation *> Members;
  /// The members, and the ops that are recomputed for them.
  llvm::SetVector<mlir::Operation *> Ops;
  /// The members' results that must be stored.
  llvm::SmallVector<mlir::Value> Outputs;
  /// Empty if it reads no kernel's result, or if its loops never join
  /// another's.
  FusionObstacle Apart;
};

struct FusionOptions {
  /// If not, each group holds one op and its constants.
  bool Fuse = true;
  /// Whether a row kernel may also reduce bands of its rows: see Rows.h.
  bool Bands = false;
  /// Whether obstacles are found.
  bool Explains = false;
};

/// Groups the ops of \p Entry, which holds live primitives and writes each
/// global from an op of its own. The groups come in an order that can run,
/// and none needs more than abi::MostPointers if no single op does.
std::vector<FusionGroup> findFusionGroups(mlir::Block &Entry,
                                          FusionOptions Options);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_FUSIONGROUPS_H
