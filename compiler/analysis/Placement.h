/// \file
/// Decides which values are computed once and which wherever they are used.

#ifndef INGOT_COMPILER_ANALYSIS_PLACEMENT_H
#define INGOT_COMPILER_ANALYSIS_PLACEMENT_H

#include "dialects/nn/Ops.h"

namespace ingot {

enum class Placement : uint8_t {
  /// Recomputed by every kernel that needs it, and never stored.
  Inline,
  /// Computed by the first kernel that needs it, and stored if others do too.
  Shared,
  /// Computed once, at its place in the program.
  Root,
  /// In memory before the entry runs.
  Given,
};

/// The placement of each op's results in a block of primitives.
class Placements {
public:
  /// Unless \p Fuse, all but constants are roots.
  Placements(mlir::Block &Entry, bool Fuse);

  Placement operator[](mlir::Operation *Op) const;
  /// Makes \p Op a root after all.
  void store(mlir::Operation *Op) { Decided[Op] = Placement::Root; }

private:
  void markRoots(mlir::Operation &User);
  void markScored(mlir::Block &Entry);
  void markShared(mlir::Block &Entry);

  /// Of the few ops that could be inlined, and are not.
  llvm::DenseMap<mlir::Operation *, Placement> Decided;
  /// The ops that attentions compute score by score, with the shape of those.
  llvm::DenseMap<mlir::Operation *, llvm::ArrayRef<int64_t>> Scored;
};

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_PLACEMENT_H
