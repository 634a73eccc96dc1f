/// \file
/// The work that follows a matmul and can be done for any run of its rows.

#ifndef INGOT_COMPILER_GRAPH_ROWREGION_H
#define INGOT_COMPILER_GRAPH_ROWREGION_H

#include "dialects/nn/Ops.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

/// The matmuls that give the logits of a cross entropy or a log-softmax, in
/// the block's order.
llvm::SmallVector<nn::MatmulOp> findLogits(mlir::Block &Graph);

/// Starts at a matmul of two matrices, and ends at the next matmuls, at sums
/// over all rows, and where narrow results leave the rows' order. A tensor has
/// rows if some leading axes together are as long as the matmul's first.
class RowRegion {
public:
  explicit RowRegion(nn::MatmulOp Matmul);

  /// What keeps the region from running in chunks, or null.
  mlir::Operation *getObstacle() const { return Obstacle; }
  int64_t rows() const { return Rows; }
  /// In the block's order.
  llvm::ArrayRef<mlir::Operation *> ops() const { return Ops.getArrayRef(); }

  /// The axes of \p V after those of its rows.
  llvm::ArrayRef<int64_t> getRowShape(mlir::Value V) const;
  /// Whether each row of the result needs only that row of some operands, and
  /// all of the others.
  bool isRowWise(mlir::Operation *Op) const;
  /// Whether \p Use, of such an op, is among the former.
  bool hasRows(mlir::OpOperand &Use) const;
  /// Whether the result is a sum with one term for each row.
  bool sums(mlir::Operation *Op) const { return Sums.contains(Op); }
  bool isUsedOutside(mlir::Operation *Op) const;
  /// The other ops that depend on the region, in the block's order.
  llvm::SmallVector<mlir::Operation *> findWaiting() const;

private:
  /// 0 if \p V has no rows.
  int64_t countRowAxes(mlir::Value V) const;
  /// Those of \p Factors, which are of \p V, that its rows have.
  llvm::ArrayRef<int64_t> findRowFactors(mlir::Value V,
                                         llvm::ArrayRef<int64_t> Factors) const;
  bool isSumOverRows(mlir::Operation *Op) const;
  void visit(mlir::Operation *Op);

  int64_t Rows, Columns;
  llvm::SetVector<mlir::Operation *> Ops;
  /// The results whose users the region tries to take in.
  llvm::DenseSet<mlir::Value> Open;
  llvm::DenseSet<mlir::Operation *> Sums, Waiting;
  mlir::Operation *Obstacle = nullptr;
};

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_ROWREGION_H
