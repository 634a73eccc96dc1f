/// \file
/// Builds nn graphs in the notation of array programming.

#ifndef INGOT_DIALECTS_NN_BUILDER_H
#define INGOT_DIALECTS_NN_BUILDER_H

#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"

namespace ingot::nn {

/// The shape that NumPy broadcasts two shapes to, if there is one.
std::optional<Shape> broadcastShapes(llvm::ArrayRef<int64_t> A,
                                     llvm::ArrayRef<int64_t> B);

/// A tensor that knows its builder, so that formulas read as formulas.
class Expr : public mlir::Value {
public:
  Expr(Builder &B, mlir::Value V) : mlir::Value(V), Owner(&B) {}
  Builder &builder() const { return *Owner; }

private:
  Builder *Owner;
};

/// One side of a binary op: a tensor, or a number that takes the other's type.
struct Operand {
  Operand(mlir::Value V) : Tensor(V) {}
  template <typename T>
  Operand(mlir::detail::TypedValue<T> V) : Tensor(V) {}
  Operand(double N) : Number(N) {}

  mlir::Value Tensor;
  double Number = 0;
};

/// Every method but cloneOn() folds what it builds. Operands broadcast as in
/// NumPy, but must already agree in element type. Invalid operands are the
/// caller's fault.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Expr operator()(mlir::Value V) { return {*this, V}; }

  /// Any op with one result.
  template <typename OpT, typename... ArgTs>
  Expr make(ArgTs &&...Args) {
    return {*this, createOrFold<OpT>(std::forward<ArgTs>(Args)...)};
  }

  /// From now on no view or cast of floats folds past its operand. So a tensor
  /// is on every path from it to what is built of it, as a gradient needs.
  void keepPaths() { KeepsPaths = true; }

  /// An op like \p Op, which has one result, on other operands.
  Expr cloneOn(mlir::Operation *Op, mlir::ValueRange Operands,
               mlir::Type Result);

  /// \p Number, converted as by nn.cast, in every element.
  Expr constant(double Number, mlir::Type Element,
                llvm::ArrayRef<int64_t> Sizes = {});
  /// The same for integers, which a double cannot all hold.
  Expr integer(int64_t Number, mlir::Type Element,
               llvm::ArrayRef<int64_t> Sizes = {});
  Expr constantLike(double Number, mlir::Value Like);
  /// The value of \p Constant, in every element of another shape.
  Expr resize(ConstantOp Constant, llvm::ArrayRef<int64_t> Sizes);
  Expr iota(llvm::ArrayRef<int64_t> Sizes, mlir::Type Element);

  template <typename OpT>
  Expr binary(Operand Lhs, Operand Rhs) {
    auto [L, R] = unify(Lhs, Rhs);
    return make<OpT>(L, R);
  }
  Expr compare(Predicate Kind, Operand Lhs, Operand Rhs);
  Expr select(mlir::Value Condition, Operand OnTrue, Operand OnFalse);
  Expr convert(mlir::Value V, mlir::Type Element);
  Expr toF32(mlir::Value V) { return convert(V, getF32Type()); }

  Expr reshape(mlir::Value V, llvm::ArrayRef<int64_t> Sizes);
  /// Adds leading axes as needed.
  Expr broadcast(mlir::Value V, llvm::ArrayRef<int64_t> Sizes);
  /// Inserts axes of size 1 at \p Axes, which ascend and count in the result.
  Expr unsqueeze(mlir::Value V, llvm::ArrayRef<int64_t> Axes);
  Expr transpose(mlir::Value V, llvm::ArrayRef<int64_t> Permutation);
  /// Swaps the last two axes.
  Expr transpose(mlir::Value V);
  Expr slice(mlir::Value V, int64_t Axis, int64_t Start, int64_t Size,
             int64_t Stride = 1);
  Expr concat(mlir::ValueRange Pieces, int64_t Axis);
  Expr pad(mlir::Value V, int64_t Axis, int64_t Before, int64_t After,
           double Fill = 0);

  /// \p Axes ascend, and are dropped.
  Expr reduce(Reduction Kind, mlir::Value V, llvm::ArrayRef<int64_t> Axes);
  Expr reduceAll(Reduction Kind, mlir::Value V);
  /// Reduces the last axis and keeps it, with size 1.
  Expr reduceRows(Reduction Kind, mlir::Value V);
  Expr meanOfRows(mlir::Value V);
  /// NumPy's `@`: vectors and broadcast leading axes are allowed.
  Expr matmul(mlir::Value Lhs, mlir::Value Rhs,
              Precision Format = Precision::F32);
  /// \p Indices, moved into the range of a table of \p Rows.
  Expr clamp(mlir::Value Indices, int64_t Rows);
  /// True along a new last axis of size \p Classes at each clamped label.
  Expr oneHot(mlir::Value Labels, int64_t Classes);

  /// For nn.pick: the place of each index among the rows of all \p Tables.
  Expr flattenPicks(mlir::Value Tables, mlir::Value Indices);

private:
  std::pair<mlir::Value, mlir::Value> unify(Operand Lhs, Operand Rhs);
  template <typename OpT, typename... ArgTs>
  Expr makeView(mlir::Value Of, bool IsIdle, ArgTs... Args);

  bool KeepsPaths = false;
};

template <typename L, typename R>
concept Formula = std::same_as<L, Expr> || std::same_as<R, Expr>;

template <typename OpT, typename L, typename R>
Expr applyBinary(L Lhs, R Rhs) {
  if constexpr (std::same_as<L, Expr>)
    return Lhs.builder().template binary<OpT>(Lhs, Rhs);
  else
    return Rhs.builder().template binary<OpT>(Lhs, Rhs);
}

template <typename L, typename R>
  requires Formula<L, R>
Expr operator+(L Lhs, R Rhs) {
  return applyBinary<AddOp>(Lhs, Rhs);
}

template <typename L, typename R>
  requires Formula<L, R>
Expr operator-(L Lhs, R Rhs) {
  return applyBinary<SubOp>(Lhs, Rhs);
}

template <typename L, typename R>
  requires Formula<L, R>
Expr operator*(L Lhs, R Rhs) {
  return applyBinary<MulOp>(Lhs, Rhs);
}

template <typename L, typename R>
  requires Formula<L, R>
Expr operator/(L Lhs, R Rhs) {
  return applyBinary<DivOp>(Lhs, Rhs);
}

/// A unary op, as in `apply<ExpOp>(X)`.
template <typename OpT>
Expr apply(Expr X) {
  return X.builder().make<OpT>(X);
}

inline Expr operator-(Expr X) { return apply<NegOp>(X); }

void declareGlobal(mlir::OpBuilder &B, mlir::Location Loc, Role Kind,
                   llvm::StringRef Name, mlir::RankedTensorType Type);

/// Puts the simpler ops that \p Op stands for in its place.
void decompose(Decomposable Op);

/// Whether a tensor of the shape \p From can be broadcast to \p To.
bool broadcastsTo(llvm::ArrayRef<int64_t> From, llvm::ArrayRef<int64_t> To);

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_BUILDER_H
