/// \file
/// Follows the batch axis through a graph.

#ifndef INGOT_FRONTEND_VALUES_BATCHAXIS_H
#define INGOT_FRONTEND_VALUES_BATCHAXIS_H

#include "dialects/nn/Ops.h"

namespace ingot::frontend {

/// How a tensor's elements belong to the samples of a batch.
struct BatchLayout {
  /// Flat element I belongs to row I / Stride % Rows, which no reshape changes.
  /// 0 if the tensor has no batch axis.
  int64_t Stride = 0;
  /// The first op through which one sample affects another here, if any.
  mlir::Operation *Mixer = nullptr;
};

/// Runs along a block as it grows, so it can be asked during elaboration. When
/// in doubt it says that samples mix.
class BatchAxis {
public:
  BatchAxis(mlir::Block &Graph, int64_t Rows) : Graph(Graph), Rows(Rows) {}

  int64_t rows() const { return Rows; }
  BatchLayout get(mlir::Value V);
  /// States what the ops alone do not show, such as that \p V is an input.
  void assume(mlir::Value V, BatchLayout Layout);

  /// The axis that holds the whole batch, and the row's stride along it.
  struct Place {
    int64_t Axis, Stride;
  };
  std::optional<Place> findPlace(mlir::Value V);

  /// \p V, which has a batch axis, seen as [outer, rows, inner].
  nn::Shape getView(mlir::Value V);

private:
  void catchUp();
  void visit(mlir::Operation *Op);
  /// The stride that an operand gives its op's result, or 0 if the op mixes it.
  int64_t follow(mlir::OpOperand &Use, int64_t Stride) const;
  /// Whether each piece holds whole batches, if they join along the batch.
  bool keepsRows(nn::ConcatOp Op, int64_t Stride) const;
  std::optional<Place> findPlace(llvm::ArrayRef<int64_t> Sizes,
                                 int64_t Stride) const;

  mlir::Block &Graph;
  int64_t Rows;
  mlir::Operation *LastVisited = nullptr;
  llvm::DenseMap<mlir::Value, BatchLayout> Layouts;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_BATCHAXIS_H
