/// \file
/// What a forward pass keeps for its backward pass, and what it need not.

#ifndef INGOT_COMPILER_ANALYSIS_SAVED_H
#define INGOT_COMPILER_ANALYSIS_SAVED_H

#include "compiler/analysis/Placement.h"

#include <vector>

namespace ingot {

/// Looks at the primitives before \p Start as fusion will place them.
class SavedValues {
public:
  explicit SavedValues(nn::BackwardStartOp Start);

  /// Ops to run again in the backward pass, in runs that are needed together.
  using Segments = std::vector<llvm::SmallVector<mlir::Operation *>>;

  /// The saved values that are elementwise in others that are saved anyway,
  /// such as the results of activations and norms, within the leading \p Share.
  Segments findCheap(double Share) const;
  /// All but what crosses a few narrow cuts. The cuts make what is kept, with
  /// the largest segment, least. The last segment is needed at once, and those
  /// that end after the leading \p Share are left alone.
  Segments findBetweenCuts(double Share) const;

  bool isInline(mlir::Operation *Op) const {
    return Places[Op] == Placement::Inline;
  }
  /// The bytes of the saved values among the results of \p Op.
  int64_t getSavedBytes(mlir::Operation *Op) const;
  int64_t getTotalBytes() const { return SavedBefore.back(); }

private:
  bool isStored(mlir::Operation *Op) const {
    return Places[Op] == Placement::Root || Places[Op] == Placement::Shared;
  }
  bool isCheap(mlir::Operation *Op,
               const llvm::DenseSet<mlir::Operation *> &Dropped) const;
  std::vector<int64_t> measureCuts() const;
  std::vector<size_t> chooseCuts(llvm::ArrayRef<int64_t> Widths) const;

  Placements Places;
  std::vector<mlir::Operation *> Forward;
  /// Read in the backward pass, directly or by ops that are inlined there.
  llvm::DenseSet<mlir::Value> Saved;
  /// The place in Forward of the last op that reads each value, likewise.
  llvm::DenseMap<mlir::Value, size_t> LastUse;
  /// The saved bytes of the ops before each place.
  std::vector<int64_t> SavedBefore{0};
};

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_SAVED_H
