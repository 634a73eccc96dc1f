/// \file
/// Cross-entropy over rows as long as a vocabulary, with its gradient.

#include "test/conformance/Harness.h"

#include <limits>

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

constexpr double Infinity = std::numeric_limits<double>::infinity();

/// The logits are at most \p Spread apart. A \p Mask keeps some rows' losses.
void addLoss(Graph &G, Expr Logits, double Spread, Value Mask = {}) {
  int64_t Rows = shapeOf(Logits)[0], Columns = shapeOf(Logits)[1];
  // The last column is the one that a row's tail holds.
  Expr Labels = G.tabulate({Rows}, G.I32, [&](int64_t Row) {
    return Row == 0 ? Columns - 1 : G.drawInteger(Columns / 2, Columns - 1);
  });
  // A copy is a temporary, as a matmul's result is, so it can be overwritten.
  auto Loss =
      G.differentiate({apply<CopyOp>(Logits)}, [&](ValueRange P) -> Value {
        Expr Each = G.make<CrossEntropyOp>(G.toF32(P[0]), Labels);
        return Mask ? G.select(Mask, Each, 0.0) : Each;
      });
  // An exponent errs by its own size, and then come exp, a sum and log or exp.
  double Error = 2 * Spread + 2 * FunctionError + sumError(Columns);
  G.output(Loss.Objective, {.OfLargest = Error});
  G.output(Loss.Gradients[0], {.Relative = Error});
}

TEST(Loss, OfRowsInRegistersAndLongerOnes) {
  for (Precision Format : {Precision::F32, Precision::BF16}) {
    Graph G;
    G.setPrecision(Format);
    Type Element = Format == Precision::F32 ? G.F32 : G.BF16;
    for (int64_t Columns : {1024, 1027, 2056})
      addLoss(G, G.uniform({3, Columns}, Element, -4, 4), 8);
    for (int64_t Columns : {8200, 8203, 32776})
      addLoss(G, G.precompute(G.cyclic({3, Columns}, Element) * 4.0), 8);
    addLoss(G, G.uniform({3, 1032}, G.F16, -2, 2), 4);
    expectConforms(G);
  }
}

TEST(Loss, LeavesOutTheRowsOfAMask) {
  Graph G;
  G.setPrecision(Precision::BF16);
  Expr Mask = G.tabulate({5}, G.Bool, [](int64_t Row) { return Row % 3 != 1; });
  for (int64_t Columns : {1027, 2048, 8200})
    addLoss(G, G.uniform({5, Columns}, G.BF16, -4, 4), 8, Mask);
  expectConforms(G);
}

TEST(Loss, WhereverTheGreatestLogitComes) {
  Graph G;
  G.setPrecision(Precision::BF16);
  for (int64_t Columns : {1027, 8200}) {
    auto Rows = [&](function_ref<double(double Share)> Logit) {
      return G.tabulate({2, Columns}, G.F32, [&](int64_t At) {
        return Logit(static_cast<double>(At % Columns) /
                     static_cast<double>(Columns));
      });
    };
    addLoss(G, Rows([](double Share) { return 1e4 + 60 * Share; }), 60);
    addLoss(G, Rows([](double Share) { return -1e4 - 60 * Share; }), 60);
    // Every lane starts on logits that are hidden.
    for (double Special : {-Infinity, Infinity, std::nan("")})
      addLoss(G,
              Rows([&](double Share) { return Share < 0.4 ? Special : Share; }),
              1);
  }
  expectConforms(G);
}

} // namespace
