/// \file
/// Computes a graph of the whole batch in parts.

#ifndef INGOT_COMPILER_TRAINING_STEP_PARTITION_H
#define INGOT_COMPILER_TRAINING_STEP_PARTITION_H

#include "compiler/training/step/Graph.h"

namespace ingot::step {

/// The samples that one part of a batch has.
struct Part {
  int64_t Rows;
  /// Every part starts at a multiple of this, and has one.
  int64_t Unit = 1;
  /// These are i64 scalars from the start of the graph. The part's first sample
  /// is at First in the batch, and at InputRow among the InputRows of an input,
  /// or else leads them. Only its first Real rows count, or else all.
  mlir::Value First = {}, Real = {}, InputRow = {};
  int64_t InputRows = 0;
  /// Whether all parts run at the same time, as replicas do. Otherwise nothing
  /// that follows from a collective can be a part's own.
  bool RunsInStep = false;
};

/// The model is elaborated for the whole batch, so that its meaning cannot
/// depend on a split. This adds, beside each op that is asked for, what one
/// part computes of it, with collectives over all parts where samples meet. The
/// ops of the whole batch are then dead.
class Partition {
public:
  /// The graph of \p Samples must be complete.
  Partition(const BatchAxis &Samples, Part Own);

  /// \p V as it is, in every part.
  mlir::Value whole(mlir::Value V) { return get({V, Whole}); }
  /// The part's own rows of \p V, whose samples are \p Stride apart.
  mlir::Value local(mlir::Value V, int64_t Stride) {
    return get({V, Stride * Own.Unit});
  }
  /// The part's term of \p V, which has no batch axis: the terms of all parts
  /// add up to it.
  mlir::Value partial(mlir::Value V) { return get({V, Partial}); }
  /// What \p Op, which reduces the batch axis, makes of the part's own rows.
  mlir::Value reduceOwn(mlir::Operation *Op);

  const Part &part() const { return Own; }
  BatchAxis &rows() { return Batch; }
  /// Whether there is anything to divide.
  bool divides() const { return Divides; }
  /// Whether local() can give \p V.
  bool canBeLocal(mlir::Value V);
  /// The op for which partial() would need a collective, or null.
  mlir::Operation *findExchange(mlir::Value V);
  /// How \p Op reduces the batch axis, if that is what it does.
  std::optional<nn::Passage> findReduction(mlir::Operation *Op);
  /// Whether each part can apply the rule of \p Op to its own share of the
  /// gradient.
  bool canDivide(nn::CustomGradientOp Op);

private:
  /// A value with its form: one of these, or the stride of its local rows.
  using Key = std::pair<mlir::Value, int64_t>;
  static constexpr int64_t Whole = 0, Partial = -1;

  mlir::Value get(Key Wanted);
  /// Null if it is not there yet. It is then built before the caller's retry.
  mlir::Value need(mlir::Value V, int64_t Form);
  bool needAll(mlir::ValueRange Values, llvm::ArrayRef<int64_t> Forms,
               llvm::SmallVectorImpl<mlir::Value> &Found);

  // These give null, and build nothing, while they lack an operand.
  mlir::Value buildWhole(mlir::OpResult V);
  mlir::Value buildLocal(mlir::OpResult V, int64_t Stride);
  mlir::Value buildSource(mlir::OpResult V, int64_t Stride);
  mlir::Value buildPartial(mlir::OpResult V);
  mlir::Value buildReduction(mlir::Operation *Op, const nn::Passage &Through);
  mlir::Value buildExtreme(nn::ReduceOp Op, int64_t Stride);
  mlir::Value buildLoop(mlir::OpResult V);
  mlir::Value buildLocalRule(nn::CustomGradientOp Op);
  mlir::Value buildWholeRule(nn::CustomGradientOp Op);

  bool isLinear(mlir::Operation *Op);
  bool runsLocally(nn::LoopOp Loop);
  nn::Expr inUnits(mlir::Value Samples);
  nn::Expr addUp(mlir::Value Term);
  mlir::Value take(mlir::Value All, int64_t Stride);
  /// The inverse, for \p Like, whose rows \p Mine are.
  mlir::Value gather(mlir::Value Mine, llvm::ArrayRef<int64_t> Like,
                     int64_t Stride);

  Part Own;
  /// Its rows are units, of which a part has LocalUnits.
  BatchAxis Batch;
  int64_t Units, LocalUnits;
  bool Divides;
  nn::Builder B;
  llvm::DenseMap<Key, mlir::Value> Built;
  llvm::SmallVector<Key> Pending;
  /// The last op that has been built for each.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> Tails;
};

/// \p V as [along, outer, inner].
mlir::Value putRowsFirst(nn::Builder &B, mlir::Value V, nn::FlatAxis Along);

/// True in the first \p Real places \p Along in a tensor like \p Like.
mlir::Value maskRows(nn::Builder &B, mlir::Value Like, nn::FlatAxis Along,
                     mlir::Value Real);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_PARTITION_H
