/// \file
/// Derivatives of the composites. Each is worked out in f32.

#include "compiler/autodiff/Rules.h"
#include "compiler/graph/ExpandAttention.h"
#include "compiler/support/Labels.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

template <>
Gradients derive(nn::Builder &B, SoftmaxOp Op, Expr G) {
  Expr Y = B.toF32(getStored(B, Op.getResult())), Wide = B.toF32(G);
  return {B.convert(Y * (Wide - B.reduceRows(Reduction::Sum, Wide * Y)),
                    elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, LogSoftmaxOp Op, Expr G) {
  Expr Odds = apply<ExpOp>(B.toF32(Op.getResult())), Wide = B.toF32(G);
  return {B.convert(Wide - Odds * B.reduceRows(Reduction::Sum, Wide),
                    elementOf(G))};
}

namespace {
/// The scale has a gradient where the derivative, which reads it, has one.
struct NormalizeRule
    : Differentiable::ExternalModel<NormalizeRule, NormalizeOp> {
  static Gradients pullBack(Operation *Any, nn::Builder &B, ArrayRef<Value> G) {
    auto Op = cast<NormalizeOp>(Any);
    Expr Y = B.toF32(Op.getResult());
    Expr Wide = G[0] ? B.toF32(G[0]) : B.constantLike(0, Y);
    Expr Along = B.meanOfRows(Wide * Y);
    int64_t Last = rankOf(Y) - 1;
    if (G[1])
      Along = Along + B.unsqueeze(B(G[1]) * Op.getScale(), Last) /
                          static_cast<double>(shapeOf(Y).back());
    Expr Across = Wide - Y * Along;
    if (Op.getCenter())
      Across = Across - B.meanOfRows(Wide);
    return {B.convert(Across * B.unsqueeze(Op.getScale(), Last),
                      elementOf(Op.getInput()))};
  }
};
} // namespace

/// Once both are decomposed, the softmax shares its reductions with the loss.
template <>
Gradients derive(nn::Builder &B, CrossEntropyOp Op, Expr G) {
  Value Logits = Op.getLogits();
  Expr Odds = apply<SoftmaxOp>(B.toF32(Logits));
  Expr Error = B.select(B.oneHot(Op.getLabels(), shapeOf(Logits).back()),
                        Odds - 1.0, Odds);
  auto PerRow = [&](Value V) { return B.unsqueeze(V, rankOf(V)); };
  // With a mask's choice made last, a kernel can skip the rows that it
  // excludes.
  auto Masked = G.getDefiningOp<SelectOp>();
  Value Scaled = Masked && getConstant(Masked.getOnFalse()) == 0.0
                     ? B.select(PerRow(Masked.getCondition()),
                                Error * PerRow(Masked.getOnTrue()), 0.0)
                     : Error * PerRow(G);
  return {B.convert(Scaled, elementOf(Logits))};
}

template <>
Gradients derive(nn::Builder &B, AttentionOp Op, Expr G) {
  Expr Delta =
      B.reduce(Reduction::Sum, B.toF32(G) * B.toF32(Op.getResult()), 3);
  Scoring Rule = Scoring::of(Op);
  auto Backward = AttentionGradOp::create(
      B,
      ValueRange{Op.getQuery(), Op.getKey(), Op.getValue(), G,
                 Op.getLogSumExp(), B.transpose(Delta)},
      Rule);
  Gradients Parts(Backward.getResults());
  // It is as large as the scores, so no kernel could keep those out of memory.
  if (Rule.Bias) {
    Parts.resize(
        Op.getBiasMutable().getAsOperandRange().getBeginOperandIndex());
    Parts.push_back(buildBiasGradient(B, Backward));
  }
  return Parts;
}

template <>
Gradients derive(nn::Builder &B, CustomGradientOp Op, Expr G) {
  IRMapping Copies;
  Copies.map(Op.getOutput(), Op.getResult());
  Copies.map(Op.getIncoming(), G);
  bool Labels = phaseOf(B.getLoc()) == Phase::Backward;
  for (Operation *Each : Op.getRule())
    B.clone(*Each, Copies)->walk([&](Operation *Copy) {
      if (Labels)
        Copy->setLoc(inPhase(Copy->getLoc(), Phase::Backward));
    });
  Gradients Parts(Op.getInputs().getBeginOperandIndex());
  for (Value Each : Op.getGradients())
    Parts.push_back(Copies.lookupOrDefault(Each));
  return Parts;
}

void attachCompositeRules(MLIRContext &Context) {
  attachRules<SoftmaxOp, LogSoftmaxOp, CrossEntropyOp, AttentionOp,
              CustomGradientOp>(Context);
  NormalizeOp::attachInterface<NormalizeRule>(Context);
}

} // namespace ingot
