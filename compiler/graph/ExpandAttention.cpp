/// \file
/// Attention as batched products around a softmax, which is in f32.

#include "compiler/graph/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_EXPANDATTENTIONPASS
#include "compiler/graph/Passes.h.inc"

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

/// Between [batch, time, heads, size] and [batch, heads, time, size].
static Expr toHeads(nn::Builder &B, Value V) {
  return B.transpose(B.toF32(V), {0, 2, 1, 3});
}
static Expr fromHeads(nn::Builder &B, Value V, Value Like) {
  return B.convert(B.transpose(V, {0, 2, 1, 3}), elementOf(Like));
}

/// Minus infinity where a query does not attend.
template <typename OpT>
static Expr buildScores(nn::Builder &B, OpT Op) {
  Expr Scores =
      B.matmul(toHeads(B, Op.getQuery()), B.transpose(toHeads(B, Op.getKey())),
               Op.getPrecision()) *
      Op.getScale().convertToDouble();
  if (Op.getMask())
    Scores = B.select(Op.getMask(), Scores, MinusInfinity);
  if (!Op.getCausal())
    return Scores;
  // Stretched first, so that the comparison is never worth storing.
  ArrayRef<int64_t> Sizes = shapeOf(Scores);
  Expr Keys = B.broadcast(B.iota(Sizes[3], B.getI32Type()), Sizes);
  Expr Queries = B.iota({Sizes[2], 1}, B.getI32Type());
  return B.select(B.compare(Predicate::Le, Keys, Queries), Scores,
                  MinusInfinity);
}

/// The weights, rounded as the products will round them. Both passes spell them
/// alike, so these are kept for the gradient and the f32 scores are not.
static Expr buildWeights(nn::Builder &B, Expr Scores, Value LogSumExp,
                         Precision Format) {
  Expr Weights = apply<ExpOp>(Scores - B.unsqueeze(LogSumExp, 3));
  Type Half = getHalfType(Format, B.getContext());
  return Half ? B.toF32(B.convert(Weights, Half)) : Weights;
}

static SmallVector<Value> expand(nn::Builder &B, AttentionOp Op) {
  Precision Format = Op.getPrecision();
  Expr Scores = buildScores(B, Op),
       Greatest = B.reduceRows(Reduction::Max, Scores);
  Expr Any = B.compare(Predicate::Ne, Greatest, MinusInfinity);
  Expr Shift = B.select(Any, Greatest, 0.0),
       Powers = apply<ExpOp>(Scores - Shift);
  Expr Total = B.select(Any, B.reduceRows(Reduction::Sum, Powers), 1.0);
  Expr LogSumExp =
      B.reshape(Shift + apply<LogOp>(Total), shapeOf(Op.getLogSumExp()));
  Expr Weights = getHalfType(Format, B.getContext())
                     ? buildWeights(B, Scores, LogSumExp, Format)
                     : Powers / Total;
  return {fromHeads(B, B.matmul(Weights, toHeads(B, Op.getValue()), Format),
                    Op.getResult()),
          LogSumExp};
}

static SmallVector<Value> expand(nn::Builder &B, AttentionGradOp Op) {
  Precision Format = Op.getPrecision();
  Expr Weights = buildWeights(B, buildScores(B, Op), Op.getLogSumExp(), Format);
  Expr Gradient = toHeads(B, Op.getGradient());
  Expr ByWeight =
      B.matmul(Gradient, B.transpose(toHeads(B, Op.getValue())), Format);
  Expr Slopes = Weights * (ByWeight - B.unsqueeze(Op.getDelta(), 3)) *
                Op.getScale().convertToDouble();
  auto GradientOf = [&](Value Operand, Value Lhs, Value Rhs) {
    return fromHeads(B, B.matmul(Lhs, Rhs, Format), Operand);
  };
  return {
      GradientOf(Op.getQuery(), Slopes, toHeads(B, Op.getKey())),
      GradientOf(Op.getKey(), B.transpose(Slopes), toHeads(B, Op.getQuery())),
      GradientOf(Op.getValue(), B.transpose(Weights), Gradient)};
}

template <typename OpT>
static void replace(OpT Op) {
  nn::Builder B(Op.getLoc(), Op.getOperation());
  Op->replaceAllUsesWith(expand(B, Op));
  Op.erase();
}

namespace {
struct ExpandAttention : impl::ExpandAttentionPassBase<ExpandAttention> {
  void runOnOperation() override {
    getOperation().walk(&replace<AttentionOp>);
    getOperation().walk(&replace<AttentionGradOp>);
  }
};
} // namespace

} // namespace ingot
