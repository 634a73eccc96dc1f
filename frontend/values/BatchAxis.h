/// \file
/// Follows the batch axis through a graph.

#ifndef INGOT_FRONTEND_VALUES_BATCHAXIS_H
#define INGOT_FRONTEND_VALUES_BATCHAXIS_H

#include "dialects/nn/Axes.h"

namespace ingot::frontend {

/// How a tensor's elements belong to the samples of a batch.
struct BatchLayout {
  /// Flat element I belongs to row I / Stride % Rows, which no reshape changes.
  /// 0 if the tensor has no batch axis.
  int64_t Stride = 0;
  /// The first op through which one row affects another here, if any.
  mlir::Operation *Mixer = nullptr;
  /// Whether it depends on an input. Noise has a batch axis, and does not.
  bool Varies = false;

  /// The mixer, unless any part of the batch could do its work alone.
  mlir::Operation *findMixer() const { return Varies ? Mixer : nullptr; }
};

/// Runs along a block as it grows, so it can be asked during elaboration. When
/// in doubt it says that rows mix.
class BatchAxis {
public:
  BatchAxis(mlir::Block &Graph, int64_t Rows) : Graph(Graph), Rows(Rows) {}

  /// Of the graph as it is now, with each \p Unit neighbouring samples as one
  /// row. It takes in no later op.
  BatchAxis regroup(int64_t Unit) const;

  mlir::Block &graph() const { return Graph; }
  int64_t rows() const { return Rows; }
  /// Within a loop it is as if the loop's operands were the inputs.
  BatchLayout get(mlir::Value V);
  /// The batch axis of \p V, whose stride is 0 if there is none.
  nn::FlatAxis axisOf(mlir::Value V) { return {get(V).Stride, Rows}; }
  /// Whether each operand of \p Op that has a batch axis has it \p Through.
  /// They must have been asked about.
  bool agrees(mlir::Operation *Op, const nn::Passage &Through) const;

  /// States what the ops alone do not show: that \p V is an input, or is made
  /// for each sample. Nothing may have asked about \p V or a later value.
  void assume(mlir::Value V, int64_t Stride) { Assumed[V] = Stride; }
  /// Must precede the erasing of \p Op.
  void forget(mlir::Operation *Op);

private:
  void catchUp();
  void visit(mlir::Operation *Op);
  /// These set the strides of the results, and give false if the op mixes.
  bool follow(mlir::Operation *Op);
  bool follow(nn::LoopOp Loop);

  mlir::Block &Graph;
  int64_t Rows;
  mlir::Operation *LastVisited = nullptr;
  bool IsFinal = false;
  llvm::DenseMap<mlir::Value, int64_t> Assumed;
  llvm::DenseMap<mlir::Value, BatchLayout> Layouts;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_BATCHAXIS_H
