/// \file
/// Derivatives of the composites. Each is worked out in f32.

#include "compiler/autodiff/Rules.h"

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

template <>
Gradients derive(nn::Builder &B, NormalizeOp Op, Expr G) {
  Expr Y = B.toF32(Op.getResult()), Wide = B.toF32(G);
  Expr Across = Wide - Y * B.meanOfRows(Wide * Y);
  if (Op.getCenter())
    Across = Across - B.meanOfRows(Wide);
  return {B.convert(Across * B.unsqueeze(Op.getScale(), rankOf(Y) - 1),
                    elementOf(G))};
}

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
  return AttentionGradOp::create(B, Op.getQuery(), Op.getKey(), Op.getValue(),
                                 G, Op.getLogSumExp(), B.transpose(Delta),
                                 Op.getMask(), Op.getCausalAttr(),
                                 Op.getScaleAttr(), Op.getPrecisionAttr())
      .getResults();
}

void attachCompositeRules(MLIRContext &Context) {
  attachRules<SoftmaxOp, LogSoftmaxOp, NormalizeOp, CrossEntropyOp,
              AttentionOp>(Context);
}

} // namespace ingot
