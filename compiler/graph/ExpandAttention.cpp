/// \file
/// Attention as batched matmuls around a softmax, which is in f32.

#include "compiler/graph/ExpandAttention.h"

#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_EXPANDATTENTIONPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("expand-attention");

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

/// Between [batch, time, heads, size] and [batch, heads, time, size].
static Expr toHeads(nn::Builder &B, Value V) {
  return B.transpose(B.toF32(V), {0, 2, 1, 3});
}
static Expr fromHeads(nn::Builder &B, Value V, Value Like) {
  return B.convert(B.transpose(V, {0, 2, 1, 3}), elementOf(Like));
}

/// The scaled dot products of \p Op, an attention or its gradient.
static Expr buildProducts(nn::Builder &B, Operation *Op, const Scoring &Rule) {
  return B.matmul(toHeads(B, Op->getOperand(0)),
                  B.transpose(toHeads(B, Op->getOperand(1))), Rule.Format) *
         Rule.Scale;
}

/// Minus infinity where a query does not attend.
static Expr buildScores(Expr Scores, const Scoring &Rule) {
  nn::Builder &B = Scores.builder();
  ArrayRef<int64_t> Sizes = shapeOf(Scores);
  auto Keep = [&](Value Attends) {
    Scores = B.select(Attends, Scores, MinusInfinity);
  };
  if (Rule.Softcap)
    Scores = apply<TanhOp>(Scores / *Rule.Softcap) * *Rule.Softcap;
  if (Rule.Bias)
    Scores = Scores + Rule.Bias;
  if (Rule.Mask)
    Keep(Rule.Mask);
  // Stretched first, so that no comparison is worth storing.
  if (Rule.Document)
    Keep(B.compare(Predicate::Eq,
                   B.broadcast(B.unsqueeze(Rule.Document, {1, 2}), Sizes),
                   B.unsqueeze(Rule.Document, {1, 3})));
  if (!Rule.Causal)
    return Scores;
  Expr Keys = B.broadcast(B.iota(Sizes[3], B.getI32Type()), Sizes);
  Expr Queries = B.iota({Sizes[2], 1}, B.getI32Type());
  Keep(B.compare(Predicate::Le, Keys, Queries));
  if (Rule.Window != 0)
    Keep(B.compare(Predicate::Lt, Queries - Keys,
                   static_cast<double>(Rule.Window)));
  return Scores;
}

static Expr drop(Expr PerScore, const Scoring &Rule) {
  return Rule.Kept ? PerScore.builder().select(Rule.Kept, PerScore, 0.0)
                   : PerScore;
}

/// The weights, rounded as the matmuls will round them. Both passes compute
/// them alike, so these are kept for the gradient and the f32 scores are not.
static Expr buildWeights(nn::Builder &B, Expr Scores, Value LogSumExp,
                         Precision Format) {
  Expr Weights = apply<ExpOp>(Scores - B.unsqueeze(LogSumExp, 3));
  Type Half = getHalfType(Format, B.getContext());
  return Half ? B.toF32(B.convert(Weights, Half)) : Weights;
}

SmallVector<Value> expandAttention(nn::Builder &B, AttentionOp Op) {
  Precision Format = Op.getPrecision();
  Scoring Rule = Scoring::of(Op);
  Expr Scores = buildScores(buildProducts(B, Op, Rule), Rule),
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
  return {fromHeads(
              B,
              B.matmul(drop(Weights, Rule), toHeads(B, Op.getValue()), Format),
              Op.getResult()),
          LogSumExp};
}

namespace {
/// What both the bias and the operands need of a backward pass.
struct Backward {
  Backward(nn::Builder &B, AttentionGradOp Op)
      : Rule(Scoring::of(Op)), Products(buildProducts(B, Op, Rule)),
        Weights(buildWeights(B, buildScores(Products, Rule), Op.getLogSumExp(),
                             Rule.Format)),
        Gradient(toHeads(B, Op.getGradient())),
        ByScore(drop(B.matmul(Gradient, B.transpose(toHeads(B, Op.getValue())),
                              Rule.Format),
                     Rule)) {
    ByScore = Weights * (ByScore - B.unsqueeze(Op.getDelta(), 3));
  }

  Scoring Rule;
  Expr Products, Weights, Gradient, ByScore;
};
} // namespace

Value buildBiasGradient(nn::Builder &B, AttentionGradOp Op) {
  return Backward(B, Op).ByScore;
}

SmallVector<Value> expandAttention(nn::Builder &B, AttentionGradOp Op) {
  Precision Format = Op.getPrecision();
  auto [Rule, Products, Weights, Gradient, Slopes] = Backward(B, Op);
  if (Rule.Softcap) {
    Expr Capped = apply<TanhOp>(Products / *Rule.Softcap);
    Slopes = Slopes * (1.0 - Capped * Capped);
  }
  Slopes = Slopes * Rule.Scale;
  auto GradientOf = [&](Value Operand, Value Lhs, Value Rhs) {
    return fromHeads(B, B.matmul(Lhs, Rhs, Format), Operand);
  };
  SmallVector<Value> Gradients{
      GradientOf(Op.getQuery(), Slopes, toHeads(B, Op.getKey())),
      GradientOf(Op.getKey(), B.transpose(Slopes), toHeads(B, Op.getQuery())),
      GradientOf(Op.getValue(), B.transpose(drop(Weights, Rule)), Gradient)};
  auto Rows = static_cast<int64_t>(Op.getPacked());
  if (Rows == 0)
    return Gradients;
  for (Value &Each : Gradients)
    Each = B.reshape(Each, {Rows, countOf(Each) / Rows});
  return {B.concat(Gradients, 1)};
}

void expandAttentions(ModuleOp Module, function_ref<bool(Operation *)> Takes) {
  auto Expand = [&](auto Op) {
    if (!Takes(Op))
      return;
    nn::Builder B(Op.getLoc(), Op.getOperation());
    Op->replaceAllUsesWith(expandAttention(B, Op));
    Op.erase();
  };
  Module.walk([&](AttentionOp Op) { Expand(Op); });
  Module.walk([&](AttentionGradOp Op) { Expand(Op); });
}

namespace {
struct ExpandAttention : impl::ExpandAttentionPassBase<ExpandAttention> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || !Settings.getPlainAttention())
      return;
    if (int64_t Count = countInStep<AttentionOp>(getOperation()))
      Remark.decided(Settings.getLoc(),
                     "{0} on the plain path, with scores in memory, since the "
                     "model sets 'attention = plain'",
                     formatNoun(Count, "attention runs", "attentions run"));
    expandAttentions(getOperation(), [](Operation *) { return true; });
  }
};
} // namespace

} // namespace ingot
