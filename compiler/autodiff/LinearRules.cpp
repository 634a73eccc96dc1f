/// \file
/// Derivatives of the ops that rearrange, reduce and multiply.

#include "compiler/autodiff/Rules.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

template <>
Gradients derive(nn::Builder &B, ReshapeOp Op, Expr G) {
  return {B.reshape(G, shapeOf(Op.getInput()))};
}

template <>
Gradients derive(nn::Builder &B, BroadcastOp Op, Expr G) {
  ArrayRef<int64_t> From = shapeOf(Op.getInput());
  Shape Stretched;
  for (int64_t Axis : llvm::seq(rankOf(G)))
    if (From[Axis] != shapeOf(G)[Axis])
      Stretched.push_back(Axis);
  return {B.reshape(B.reduce(Reduction::Sum, G, Stretched), From)};
}

template <>
Gradients derive(nn::Builder &B, TransposeOp Op, Expr G) {
  return {B.transpose(G, invertPermutationVector(Op.getPermutation()))};
}

template <>
Gradients derive(nn::Builder &B, SliceOp Op, Expr G) {
  int64_t Axis = Op.getAxis(), Size = Op.getSize(), Start = Op.getStart();
  int64_t Stride = std::abs(Op.getStride()), Span = (Size - 1) * Stride + 1;
  if (Op.getStride() < 0) {
    G = B.slice(G, Axis, Size - 1, Size, -1);
    Start -= Span - 1;
  }
  if (Stride > 1) {
    // Follow each place with the zeros that the stride skipped.
    Shape Spread(shapeOf(G));
    Spread[Axis] *= Stride;
    G = B.pad(B.unsqueeze(G, Axis + 1), Axis + 1, 0, Stride - 1);
    G = B.slice(B.reshape(G, Spread), Axis, 0, Span);
  }
  return {B.pad(G, Axis, Start, shapeOf(Op.getInput())[Axis] - Start - Span)};
}

template <>
Gradients derive(nn::Builder &B, ConcatOp Op, Expr G) {
  Gradients Pieces;
  int64_t Start = 0;
  for (Value Piece : Op.getInputs()) {
    int64_t Size = shapeOf(Piece)[Op.getAxis()];
    Pieces.push_back(B.slice(G, Op.getAxis(), Start, Size));
    Start += Size;
  }
  return Pieces;
}

template <>
Gradients derive(nn::Builder &B, GatherOp Op, Expr G) {
  Type Sums = typeOf(Op.getTable()).clone(B.getF32Type());
  return {
      B.convert(B.make<ScatterAddOp>(Sums, G, Op.getIndices()), elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, PickOp Op, Expr G) {
  Type Sums = typeOf(Op.getTables()).clone(B.getF32Type());
  return {
      B.convert(B.make<PickGradOp>(Sums, G, Op.getIndices()), elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, PickGradOp Op, Expr G) {
  return {B.convert(B.make<PickOp>(G, Op.getIndices()),
                    elementOf(Op.getUpdates()))};
}

template <>
Gradients derive(nn::Builder &B, CumsumOp Op, Expr G) {
  int64_t Axis = Op.getAxis(), Size = shapeOf(G)[Axis];
  auto Reverse = [&](Value V) { return B.slice(V, Axis, Size - 1, Size, -1); };
  return {Reverse(B.make<CumsumOp>(Reverse(G), Axis))};
}

template <>
Gradients derive(nn::Builder &B, CollectiveOp Op, Expr G) {
  Collective Kind = Op.getKind();
  if (Kind != Collective::AllReduce)
    Kind = Kind == Collective::AllGather ? Collective::ReduceScatter
                                         : Collective::AllGather;
  return {B.convert(
      B.make<CollectiveOp>(typeOf(Op.getInput()).clone(B.getF32Type()), Kind,
                           B.toF32(G)),
      elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, ScatterAddOp Op, Expr G) {
  return {B.convert(B.make<GatherOp>(G, Op.getIndices()),
                    elementOf(Op.getUpdates()))};
}

template <>
Gradients derive(nn::Builder &B, ReduceOp Op, Expr G) {
  ArrayRef<int64_t> Axes = Op.getAxes();
  if (Op.getKind() == Reduction::Sum)
    return {B.broadcast(B.unsqueeze(G, Axes), shapeOf(Op.getInput()))};
  // Elements that tie for the extreme share its gradient.
  Expr Wins = B.toF32(B.compare(Predicate::Eq, Op.getInput(),
                                B.unsqueeze(Op.getResult(), Axes)));
  Expr Share = B.toF32(G) / B.reduce(Reduction::Sum, Wins, Axes);
  return {B.convert(Wins * B.unsqueeze(Share, Axes), elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, MatmulOp Op, Expr G) {
  Type Element = elementOf(Op.getLhs());
  auto Multiply = [&](Value Lhs, Value Rhs) {
    return B.convert(B.make<MatmulOp>(Lhs, Rhs, Op.getPrecision()), Element);
  };
  G = B.convert(G, Element);
  return {Multiply(G, B.transpose(Op.getRhs())),
          Multiply(B.transpose(Op.getLhs()), G)};
}

/// \p Rows times the matrices that \p Op chooses, in the type of its input.
template <typename OpT>
static Value route(nn::Builder &B, OpT Op, Value Rows, Value Weight) {
  Type Element = elementOf(Op.getInput());
  return B.convert(B.make<ExpertsOp>(B.convert(Rows, Element),
                                     B.convert(Weight, Element), Op.getChoice(),
                                     Op.getPrecision()),
                   Element);
}

template <>
Gradients derive(nn::Builder &B, ExpertsOp Op, Expr G) {
  Value Input = Op.getInput(), Weight = Op.getWeight();
  Value Sums = B.make<ExpertsGradOp>(typeOf(Weight).clone(B.getF32Type()),
                                     Input, B.convert(G, elementOf(Input)),
                                     Op.getChoice(), Op.getPrecision());
  return {route(B, Op, G, B.transpose(Weight)),
          B.convert(Sums, elementOf(Weight))};
}

template <>
Gradients derive(nn::Builder &B, ExpertsGradOp Op, Expr G) {
  return {route(B, Op, Op.getGradient(), B.transpose(G)),
          route(B, Op, Op.getInput(), G)};
}

void attachLinearRules(MLIRContext &Context) {
  attachRules<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, ConcatOp, GatherOp,
              PickOp, PickGradOp, CumsumOp, CollectiveOp, ScatterAddOp,
              ReduceOp, MatmulOp, ExpertsOp, ExpertsGradOp>(Context);
}

} // namespace ingot
