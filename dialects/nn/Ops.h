/// \file
/// The nn dialect: training programs over immutable tensors.

#ifndef INGOT_DIALECTS_NN_OPS_H
#define INGOT_DIALECTS_NN_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <cmath>

#include "dialects/nn/Dialect.h.inc"
#include "dialects/nn/Enums.h.inc"

namespace ingot::nn {

class Builder;

using Shape = llvm::SmallVector<int64_t, 4>;

/// A tensor seen as [Outer, Reduced, Inner].
struct ReductionSpace {
  int64_t Outer = 1, Reduced = 1, Inner = 1;
  bool operator==(const ReductionSpace &) const = default;
};

/// What an op does to each axis. Axes of its operands and results that have the
/// same factor run together, place by place. An operand that lacks a factor is
/// the same all along it, and one that the results lack is reduced.
struct AxisRule {
  /// In place of a factor, for an axis whose places meet in any other way.
  static constexpr int64_t Mixed = -1;

  /// For each tensor, the factor of each axis.
  llvm::SmallVector<Shape, 3> Operands, Results;
  Reduction Reduces = Reduction::Sum;
  /// Along this factor places shift, by multiples of the period.
  int64_t Shifted = Mixed, Period = 0;
};

/// See NN_Rearranges.
template <typename OpT>
class Rearranges : public mlir::OpTrait::TraitBase<OpT, Rearranges> {};

inline mlir::RankedTensorType typeOf(mlir::Value V) {
  return llvm::cast<mlir::RankedTensorType>(V.getType());
}
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value V) {
  return typeOf(V).getShape();
}
inline mlir::Type elementOf(mlir::Value V) {
  return typeOf(V).getElementType();
}
inline int64_t rankOf(mlir::Value V) { return typeOf(V).getRank(); }
inline int64_t countOf(mlir::Value V) { return typeOf(V).getNumElements(); }
inline int64_t countOf(llvm::ArrayRef<int64_t> Sizes) {
  return mlir::ShapedType::getNumElements(Sizes);
}

/// The strides of \p V in row-major order.
inline Shape stridesOf(llvm::ArrayRef<int64_t> Sizes) {
  Shape Strides;
  for (size_t Axis : llvm::seq(Sizes.size()))
    Strides.push_back(countOf(Sizes.drop_front(Axis + 1)));
  return Strides;
}
inline Shape stridesOf(mlir::Value V) { return stridesOf(shapeOf(V)); }

/// The bytes that one element takes in memory. A boolean takes one.
inline int64_t bytesOf(mlir::Type Element) {
  return (Element.getIntOrFloatBitWidth() + 7) / 8;
}
inline int64_t bytesOf(mlir::Value V) {
  return countOf(V) * bytesOf(elementOf(V));
}

/// Whether the two differ at most in shape.
inline bool isAlike(mlir::Value A, mlir::Value B) {
  return elementOf(A) == elementOf(B) && countOf(A) == countOf(B);
}

inline bool isHalf(mlir::Type Element) {
  return Element.isF16() || Element.isBF16();
}

/// The 16-bit type that \p Format names, or null.
mlir::Type getHalfType(Precision Format, mlir::MLIRContext *Context);

/// The narrower of i32 and i64 that holds \p Count.
mlir::Type getIndexTypeFor(int64_t Count, mlir::MLIRContext *Context);

/// The input of \p V, if that is a cast from 16-bit floats to f32.
mlir::Value getWidened(mlir::Value V);
/// The input of \p V, if that is a cast from f32 to 16-bit floats.
mlir::Value getNarrowed(mlir::Value V);

/// The tensor of which \p V holds only copies of elements, or null.
inline mlir::Value getRearranged(mlir::Value V) {
  mlir::Operation *Op = V.getDefiningOp();
  return Op && Op->hasTrait<Rearranges>() ? Op->getOperand(0) : mlir::Value();
}

/// What \p V comes from by such copies, and casts.
mlir::Value skipCopies(mlir::Value V);

/// The type in which values of type \p Element are summed.
mlir::Type getSumType(mlir::Type Element);

/// Whether \p Op is a loop or a collective. Those are no kernels, and find
/// their operands in memory.
bool isCommand(mlir::Operation *Op);

inline bool sums(Collective Kind) {
  return Kind == Collective::AllReduce || Kind == Collective::ReduceScatter;
}

/// Whether \p Tensor is worth sharding or offloading. A smaller one saves less
/// memory than its own exchanges cost in time.
inline constexpr int64_t LeastLarge = 1024;
inline bool isLarge(mlir::Type Tensor) {
  return mlir::cast<mlir::ShapedType>(Tensor).getNumElements() >= LeastLarge;
}

/// A unit attribute of the ops in a call with `precision = f32`. Mixed
/// precision obeys and removes it.
inline constexpr llvm::StringLiteral PinnedAttribute = "nn.pinned";
/// A unit attribute of the narrowing casts that mixed precision inserts. A
/// derivative may read their result in place of their input.
inline constexpr llvm::StringLiteral StoredAttribute = "nn.stored";

/// A unit attribute of ops whose result is rounded to 16 bits later. A target
/// may compute it to a few last places of f32: of the result or, for an `erf`,
/// of 1. For a `tanh`, 2^-11 of the result will do.
inline constexpr llvm::StringLiteral ApproximateAttribute = "nn.approximate";

/// An integer attribute of calls, and then of their launches. Neighbours with
/// the same number share no memory that one of them writes.
inline constexpr llvm::StringLiteral ConcurrentAttribute = "nn.concurrent";
/// Whether \p Op, which may be null, has the number of the op before it.
bool runsWithPrevious(mlir::Operation *Op);

/// The type of booleans in the shape of \p Tensor.
mlir::Type getBoolsLike(mlir::Type Tensor);

/// Whether a library can read `[batch, rows, columns]` with these strides.
bool isLibraryLayout(llvm::ArrayRef<int64_t> Sizes,
                     llvm::ArrayRef<int64_t> Strides);

inline bool trains(EntryKind Kind) {
  return Kind == EntryKind::Train || Kind == EntryKind::Shorter;
}

/// More than any axis that nn.argsort takes.
inline constexpr int64_t MostSorted = int64_t{1} << 30;

/// How an attention scores its keys; see nn.attention.
struct Scoring {
  /// That of an attention or of its gradient.
  static Scoring of(mlir::Operation *Op);

  /// Whether each score needs more than a scale and a test of its place.
  bool changes() const { return Mask || Bias || Kept || Document || Softcap; }

  bool Causal = false;
  double Scale = 1;
  Precision Format = Precision::F32;
  int64_t Window = 0;
  std::optional<double> Softcap = std::nullopt;
  mlir::Value Mask = {}, Bias = {}, Kept = {}, Document = {};
};

/// Whether \p Use has an element for each score of an attention.
bool isPerScore(mlir::OpOperand &Use);

/// What stands past the end of a sample whose length varies.
inline double getPadding(mlir::Type Element) {
  return Element.isInteger()
             ? -std::ldexp(
                   1.0, static_cast<int>(Element.getIntOrFloatBitWidth()) - 1)
             : NAN;
}

/// The value of every element of \p V, if it is a constant.
std::optional<double> getConstant(mlir::Value V);

} // namespace ingot::nn

#include "dialects/nn/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/nn/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/nn/Ops.h.inc"

namespace ingot::nn {

/// The role whose prefix the symbol of \p Read has. Parameters and model state
/// have none.
std::optional<Role> getPrefixedRole(ReadOp Read);

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_OPS_H
