/// \file
/// Attention that multiplies in 16 bits, in the shapes that a GPU runs on its
/// tensor cores.

#include "test/conformance/Attention.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

struct Case {
  Value Q, K, V;
  bool Causal = false;
  Value Mask = {};
  /// Scores are about a third of this in size.
  double Sharpness = 3;
  /// If not 0, the gradients are joined, each in this many rows.
  int64_t JoinedRows = 0;
  /// The heads whose gradients of the key and the value are summed.
  int64_t Group = 1;
  /// The odds of each way to change a score.
  double Changes = 0;
};

/// Adds an attention and its gradients.
void addCase(Graph &G, const Case &C) {
  Type Half = elementOf(C.Q);
  int64_t Size = shapeOf(C.Q)[3], Keys = shapeOf(C.K)[1];
  Scoring Rule = {.Causal = C.Causal,
                  .Scale = C.Sharpness / std::sqrt(Size),
                  .Format = Half.isF16() ? Precision::F16 : Precision::BF16,
                  .Mask = C.Mask};
  if (C.Changes != 0)
    Rule = drawChanges(G, Rule, {shapeOf(C.Q)[0], shapeOf(C.Q)[2], Keys, Keys},
                       C.Changes);
  auto Forward = AttentionOp::create(G, ValueRange{C.Q, C.K, C.V}, Rule);
  Value Result = Forward->getResult(0);

  SmallVector<Value> Gradients =
      addBackward(G, Forward, G.uniform(shapeOf(Result), Half)).getResults();
  if (C.Group > 1)
    for (Value &Each : llvm::drop_begin(Gradients)) {
      int64_t Features = shapeOf(Each)[3];
      Shape Groups{countOf(Each) / Features / C.Group, C.Group, Features};
      Each = G.convert(
          G.reduce(Reduction::Sum, G.toF32(G.reshape(Each, Groups)), 1), Half);
    }
  if (C.JoinedRows != 0) {
    for (Value &Each : Gradients)
      Each = G.reshape(Each, {C.JoinedRows, countOf(Each) / C.JoinedRows});
    Gradients = {G.concat(Gradients, 1)};
  }

  // All of this is in f32: a score's sum, then exp, a sum and log.
  double OfSoftmax =
      C.Sharpness * sumError(Size) + 2 * FunctionError + sumError(Keys);
  G.output(Forward.getLogSumExp(), {.OfLargest = OfSoftmax});
  // The weights and the slopes are each rounded once, by half a last place.
  // These errors are independent, so they add up as the terms do.
  double LastPlace = Half.isF16() ? 0x1p-10 : 0x1p-7;
  Gradients.push_back(Result);
  for (Value Output : Gradients)
    G.output(Output, {.OfLargest = OfSoftmax + LastPlace / Epsilon});
}

TEST(HalfAttention, CausalOverSeveralTilesOfOnePackedTensor) {
  Graph G;
  Expr Joined = G.uniform({2, 200, 384}, G.F16);
  auto Part = [&](int64_t I) {
    return G.reshape(G.slice(Joined, 2, 128 * I, 128), {2, 200, 2, 64});
  };
  addCase(G, {Part(0), Part(1), Part(2), /*Causal=*/true, {}, 3, 400});
  expectConforms(G);
}

TEST(HalfAttention, ChangedScores) {
  Graph G;
  for (double Odds : {1.0, 0.3, 0.3, 0.3}) {
    auto Draw = [&] {
      return G.uniform({1, 200, 2, 16}, Odds == 1 ? G.BF16 : G.F16);
    };
    addCase(G, {.Q = Draw(), .K = Draw(), .V = Draw(), .Changes = Odds});
  }
  expectConforms(G);
}

TEST(HalfAttention, UnequalLengthsAndSizes) {
  Graph G;
  auto Add = [&](int64_t T, int64_t S, int64_t D, int64_t E, bool Causal,
                 Type Half) {
    addCase(G, {G.uniform({1, T, 2, D}, Half), G.uniform({1, S, 2, D}, Half),
                G.uniform({1, S, 2, E}, Half), Causal});
  };
  Add(1, 1, 8, 8, /*Causal=*/false, G.BF16);
  Add(97, 49, 128, 120, /*Causal=*/true, G.F16);
  // Whole blocks of these keys come after the last query.
  Add(19, 150, 8, 24, /*Causal=*/true, G.F16);
  Add(128, 192, 16, 8, /*Causal=*/false, G.BF16);
  expectConforms(G);
}

TEST(HalfAttention, MasksWithEmptyRowsAndTiles) {
  Graph G;
  constexpr int64_t T = 70, S = 133;
  Expr Mask = G.tabulate({2, 2, T, S}, G.Bool, [&](int64_t I) {
    int64_t Query = I / S % T;
    return Query % 5 != 2 && (Query % 5 != 3 || I % S >= 100) && G.chance(0.67);
  });
  addCase(G, {G.uniform({2, T, 2, 24}, G.F16), G.uniform({2, S, 2, 24}, G.F16),
              G.uniform({2, S, 2, 8}, G.F16), /*Causal=*/false, Mask,
              /*Sharpness=*/30});
  expectConforms(G);
}

TEST(HalfAttention, OperandsInAnyLayout) {
  Graph G;
  // Rounded as it is read, shared by two heads, and with its features apart.
  Expr Q = G.convert(G.uniform({1, 20, 4, 8}), G.F16);
  Expr K = G.reshape(
      G.broadcast(G.uniform({1, 20, 2, 1, 8}, G.F16), {1, 20, 2, 2, 8}),
      {1, 20, 4, 8});
  Expr V = G.transpose(G.uniform({1, 8, 4, 20}, G.F16), {0, 3, 2, 1});
  addCase(G, {Q, K, V, /*Causal=*/true, {}, 3, /*JoinedRows=*/80});
  Expr Misaligned = G.slice(G.uniform({1, 9, 1, 11}, G.BF16), 3, 3, 8);
  addCase(G, {Misaligned, Misaligned, Misaligned});
  expectConforms(G);
}

TEST(HalfAttention, HeadsThatShareAKeyAndAValue) {
  Graph G;
  auto Add = [&](int64_t T, int64_t Shared, int64_t Group, int64_t Size) {
    Shape Sizes{2, T, Shared * Group, Size};
    auto Repeated = [&] {
      return G.reshape(G.broadcast(G.uniform({2, T, Shared, 1, Size}, G.BF16),
                                   {2, T, Shared, Group, Size}),
                       Sizes);
    };
    addCase(G, {G.uniform(Sizes, G.BF16),
                Repeated(),
                Repeated(),
                /*Causal=*/Group != 12,
                {},
                3,
                0,
                Group});
  };
  Add(139, 2, 3, 24);
  // A block takes only half of these.
  Add(17, 1, 12, 8);
  expectConforms(G);
}

TEST(HalfAttention, AHiddenKeyHasNoWeightAtAll) {
  // Every third key is masked, and those past the last query are in the future.
  // Their scores would win any softmax, and their values show any weight.
  Graph G;
  auto Loud = [&](double Hidden) {
    return G.tabulate({1, 37, 1, 8}, G.BF16, [&](int64_t I) {
      return I / 8 % 3 == 1 || I / 8 >= 19 ? Hidden : G.drawReal(-1, 1);
    });
  };
  Expr Keys = G.tabulate({37}, G.Bool, [](int64_t I) { return I % 3 != 1; });
  addCase(G, {G.uniform({1, 19, 1, 8}, G.BF16, 0.1, 1), Loud(1e15), Loud(1e30),
              /*Causal=*/true, G.broadcast(Keys, {1, 1, 19, 37})});
  expectConforms(G);
}

TEST(HalfAttention, ANaNReachesItsQuerysResult) {
  Graph G;
  Expr Q = G.tabulate({1, 9, 1, 8}, G.F16, [&](int64_t I) {
    return I == 27 ? std::nan("") : G.drawReal(-1, 1);
  });
  Expr K = G.uniform({1, 9, 1, 8}, G.F16);
  auto Op =
      AttentionOp::create(G, ValueRange{Q, K, K},
                          Scoring{.Causal = true, .Format = Precision::F16});
  G.output(Op->getResult(0), {.OfLargest = 0x1p-10 / Epsilon});
  expectConforms(G);
}

} // namespace
