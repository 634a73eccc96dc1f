/// \file
/// Attention as batched products around a softmax, in f32.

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
  Expr Scores = B.matmul(toHeads(B, Op.getQuery()),
                         B.transpose(toHeads(B, Op.getKey()))) *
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

static SmallVector<Value> expand(nn::Builder &B, AttentionOp Op) {
  Expr Scores = buildScores(B, Op),
       Greatest = B.reduceRows(Reduction::Max, Scores);
  Expr Any = B.compare(Predicate::Ne, Greatest, MinusInfinity);
  Expr Shift = B.select(Any, Greatest, 0.0),
       Powers = apply<ExpOp>(Scores - Shift);
  Expr Total = B.select(Any, B.reduceRows(Reduction::Sum, Powers), 1.0);
  return {fromHeads(B, B.matmul(Powers / Total, toHeads(B, Op.getValue())),
                    Op.getResult()),
          B.reshape(Shift + apply<LogOp>(Total), shapeOf(Op.getLogSumExp()))};
}

static SmallVector<Value> expand(nn::Builder &B, AttentionGradOp Op) {
  Expr Weights =
      apply<ExpOp>(buildScores(B, Op) - B.unsqueeze(Op.getLogSumExp(), 3));
  Expr Gradient = toHeads(B, Op.getGradient());
  Expr ByWeight = B.matmul(Gradient, B.transpose(toHeads(B, Op.getValue())));
  Expr Slopes = Weights * (ByWeight - B.unsqueeze(Op.getDelta(), 3)) *
                Op.getScale().convertToDouble();
  return {
      fromHeads(B, B.matmul(Slopes, toHeads(B, Op.getKey())), Op.getQuery()),
      fromHeads(B, B.matmul(B.transpose(Slopes), toHeads(B, Op.getQuery())),
                Op.getKey()),
      fromHeads(B, B.matmul(B.transpose(Weights), Gradient), Op.getValue())};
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
