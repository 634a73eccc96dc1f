/// \file
/// Follows an axis through ops, by their axis rules.

#ifndef INGOT_DIALECTS_NN_AXES_H
#define INGOT_DIALECTS_NN_AXES_H

#include "dialects/nn/Builder.h"

namespace ingot::nn {

/// An axis that no reshape changes: flat element I lies at I / Stride % Size.
struct FlatAxis {
  int64_t Stride, Size;

  bool operator==(const FlatAxis &) const = default;
};

inline FlatAxis getAxis(mlir::Value V, int64_t Axis) {
  return {stridesOf(V)[Axis], shapeOf(V)[Axis]};
}

/// The axis of a shape that holds all of a flat axis, and its stride there.
struct AxisPlace {
  int64_t Axis, Stride;
};
std::optional<AxisPlace> findPlace(llvm::ArrayRef<int64_t> Sizes,
                                   FlatAxis Along);

/// \p V seen as [outer, along, inner].
Shape getView(mlir::Value V, FlatAxis Along);

/// The shape of \p V with \p Size places \p Along, which has no stride if \p V
/// lacks it. That is a view if no one axis holds it.
Shape resize(mlir::Value V, FlatAxis Along, int64_t Size);

/// Whether each element of the result needs only the one at its flat position.
bool keepsPlaces(mlir::Operation *Op);

/// A flat axis in all the tensors of an op that keeps its places apart, or
/// reduces them.
struct Passage {
  int64_t Size;
  /// The stride in each, or 0 in those that lack it.
  Shape Operands, Results;
  /// If the results lack it.
  std::optional<Reduction> Reduces = std::nullopt;
};

/// Nothing if the op mixes the places \p Along in another way.
std::optional<Passage> followAxis(mlir::OpOperand &From, FlatAxis Along);
std::optional<Passage> followAxis(mlir::OpResult From, FlatAxis Along);

/// An op like \p Op with \p Size places along \p Through, as \p Operands have.
llvm::SmallVector<mlir::Value> cloneResized(Builder &B, mlir::Operation *Op,
                                            const Passage &Through,
                                            int64_t Size,
                                            mlir::ValueRange Operands);

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_AXES_H
