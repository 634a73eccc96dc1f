/// \file
/// What the tests of attention share.

#ifndef INGOT_TEST_CONFORMANCE_ATTENTION_H
#define INGOT_TEST_CONFORMANCE_ATTENTION_H

#include "test/conformance/Graph.h"

namespace ingot::conformance {

/// The gradients of \p Forward, given the \p Gradient of its result. What they
/// need of the forward pass is precomputed, so their errors are their own.
inline nn::AttentionGradOp addBackward(Graph &G, nn::AttentionOp Forward,
                                       mlir::Value Gradient) {
  nn::Expr Delta =
      G.reduce(nn::Reduction::Sum,
               G.toF32(Gradient) * G.toF32(Forward->getResult(0)), 3);
  return nn::AttentionGradOp::create(
      G, Forward.getQuery(), Forward.getKey(), Forward.getValue(), Gradient,
      G.precompute(Forward.getLogSumExp()), G.precompute(G.transpose(Delta)),
      Forward.getMask(), Forward.getCausalAttr(), Forward.getScaleAttr(),
      Forward.getPrecisionAttr());
}

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_ATTENTION_H
