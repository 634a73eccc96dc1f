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
      G,
      mlir::ValueRange{Forward.getQuery(), Forward.getKey(), Forward.getValue(),
                       Gradient, G.precompute(Forward.getLogSumExp()),
                       G.precompute(G.transpose(Delta))},
      nn::Scoring::of(Forward));
}

/// Adds to \p Rule each way to change [batch, heads, T, T] scores, with
/// probability \p Odds.
inline nn::Scoring drawChanges(Graph &G, nn::Scoring Rule, Sizes Scores,
                               double Odds) {
  if (G.chance(Odds)) {
    Rule.Causal = true;
    Rule.Window = G.drawInteger(1, Scores[2] / 3 + 1);
  }
  if (G.chance(Odds))
    Rule.Softcap = 1.5;
  if (G.chance(Odds))
    Rule.Bias =
        G.broadcast(G.uniform(Scores.take_back(G.drawInteger(1, 3))), Scores);
  if (G.chance(Odds))
    Rule.Kept = G.broadcast(G.coarse(Scores.take_back(2), G.Bool), Scores);
  int64_t Document = 0;
  // A document's number may come again.
  if (G.chance(Odds))
    Rule.Document = G.tabulate({Scores[0], Scores[2]}, G.I32, [&](int64_t) {
      Document += G.chance(4.0 / static_cast<double>(Scores[2])) ? 1 : 0;
      return Document % 3;
    });
  return Rule;
}

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_ATTENTION_H
