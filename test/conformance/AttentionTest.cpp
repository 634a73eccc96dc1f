/// \file
/// Attention, at sizes around every tile and panel.

#include "test/conformance/Attention.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

struct AttentionCase {
  int64_t Batch = 1, Heads = 1, T, S, D, E;
  bool Causal = false, Masked = false;
  /// Scores are about a third of this in size.
  double Sharpness = 3;
  int64_t Window = 0;
  /// The odds of each way to change a score.
  double Changes = 0;
};

/// Hides all keys from every fifth query, and the first half of the keys from
/// the query after it. Of the rest it hides a third at random.
Expr makeMask(Graph &G, const AttentionCase &C) {
  return G.tabulate({C.Batch, C.Heads, C.T, C.S}, G.Bool, [&](int64_t I) {
    int64_t Query = I / C.S % C.T, Key = I % C.S;
    return Query % 5 != 2 && (Query % 5 != 3 || Key >= C.S / 2) &&
           G.chance(0.67);
  });
}

/// Adds an attention and its gradients.
void addAttention(Graph &G, const AttentionCase &C, Value Q, Value K, Value V,
                  Value Mask) {
  Scoring Rule = {.Causal = C.Causal,
                  .Scale = C.Sharpness / std::sqrt(C.D),
                  .Window = C.Window,
                  .Mask = Mask};
  if (C.Changes != 0)
    Rule = drawChanges(G, Rule, {C.Batch, C.Heads, C.T, C.S}, C.Changes);
  auto Forward = AttentionOp::create(G, ValueRange{Q, K, V}, Rule);
  Value Result = Forward->getResult(0);

  auto Backward =
      addBackward(G, Forward, G.uniform(shapeOf(Result), elementOf(Q)));

  // A score's error, which exp makes relative, then exp and two more sums.
  Tolerance Allowed = {.OfLargest = C.Sharpness * sumError(C.D) +
                                    FunctionError + sumError(C.E) +
                                    sumError(std::max(C.T, C.S))};
  for (Value Output :
       llvm::concat<Value>(Forward->getResults(), Backward->getResults()))
    G.output(Output, Allowed);
}

void addAttention(Graph &G, const AttentionCase &C, Type Element) {
  Expr Q = G.uniform({C.Batch, C.T, C.Heads, C.D}, Element);
  Expr K = G.uniform({C.Batch, C.S, C.Heads, C.D}, Element);
  Expr V = G.uniform({C.Batch, C.S, C.Heads, C.E}, Element);
  addAttention(G, C, Q, K, V, C.Masked ? makeMask(G, C) : Value());
}

TEST(Attention, AwkwardSizes) {
  Graph G;
  for (const AttentionCase &C : std::initializer_list<AttentionCase>{
           {.T = 1, .S = 1, .D = 1, .E = 1},
           {.Heads = 3, .T = 1, .S = 131, .D = 7, .E = 16},
           {.Batch = 2, .T = 131, .S = 3, .D = 16, .E = 5},
           {.T = 7, .S = 13, .D = 131, .E = 137},
           {.Batch = 2,
            .Heads = 2,
            .T = 64,
            .S = 64,
            .D = 32,
            .E = 32,
            .Causal = true},
           {.T = 263, .S = 263, .D = 8, .E = 3, .Causal = true},
           {.Heads = 2, .T = 19, .S = 137, .D = 5, .E = 9, .Causal = true},
           {.Heads = 2, .T = 137, .S = 19, .D = 9, .E = 5, .Causal = true}})
    addAttention(G, C, G.F32);
  expectConforms(G);
}

TEST(Attention, Windows) {
  Graph G;
  for (auto [T, S, Window] : {std::array<int64_t, 3>{1, 1, 1},
                              {70, 70, 1},
                              {263, 263, 64},
                              {263, 200, 17},
                              {137, 290, 131}})
    addAttention(
        G, {.T = T, .S = S, .D = 5, .E = 9, .Causal = true, .Window = Window},
        G.F32);
  expectVariantsConform(G);
}

TEST(Attention, ChangedScores) {
  Graph G;
  for (int64_t T : {1, 19, 277})
    for (double Odds : {1.0, 0.3, 0.3})
      addAttention(G,
                   {.Batch = 2,
                    .Heads = T < 100 ? 2 : 1,
                    .T = T,
                    .S = T,
                    .D = 8,
                    .E = 5,
                    .Masked = T == 19,
                    .Changes = Odds},
                   G.F32);
  expectConforms(G);
}

TEST(Attention, WideHeads) {
  Graph G;
  for (const AttentionCase &C : std::initializer_list<AttentionCase>{
           {.T = 70, .S = 70, .D = 64, .E = 64, .Causal = true},
           {.Heads = 2, .T = 37, .S = 21, .D = 80, .E = 132},
           {.T = 9, .S = 11, .D = 1024, .E = 1024, .Causal = true},
           {.T = 3, .S = 5, .D = 1025, .E = 2}})
    addAttention(G, C, G.F32);
  expectConforms(G);
}

TEST(Attention, MasksWithEmptyRows) {
  Graph G;
  addAttention(G,
               {.Batch = 2,
                .Heads = 3,
                .T = 13,
                .S = 277,
                .D = 5,
                .E = 17,
                .Masked = true},
               G.F32);
  addAttention(G,
               {.Heads = 2,
                .T = 131,
                .S = 131,
                .D = 16,
                .E = 7,
                .Causal = true,
                .Masked = true},
               G.F32);
  expectVariantsConform(G);
}

TEST(Attention, SixteenBitsAndLargeScores) {
  Graph G;
  for (Type Element : {G.F16, G.BF16})
    addAttention(
        G, {.Heads = 2, .T = 19, .S = 37, .D = 9, .E = 17, .Masked = true},
        Element);
  addAttention(G, {.T = 19, .S = 277, .D = 4, .E = 3, .Sharpness = 200}, G.F32);
  expectConforms(G);
}

TEST(Attention, AHiddenKeyHasNoWeightAtAll) {
  // Every third key is masked, and those past the last query are in the future.
  // Their scores would win any softmax, and their values show any weight.
  Graph G;
  AttentionCase C = {.T = 19, .S = 37, .D = 4, .E = 4, .Causal = true};
  auto Loud = [&](double Hidden) {
    return G.tabulate({1, C.S, 1, 4}, G.F32, [&](int64_t I) {
      return I / 4 % 3 == 1 || I / 4 >= C.T ? Hidden : G.drawReal(-1, 1);
    });
  };
  Expr Keys = G.tabulate({C.S}, G.Bool, [](int64_t I) { return I % 3 != 1; });
  Expr Q = G.uniform({1, C.T, 1, 4}, G.F32, 0.1, 1), K = Loud(1e15);
  addAttention(G, C, Q, K, Loud(1e30), G.broadcast(Keys, {1, 1, C.T, C.S}));
  expectConforms(G);
}

TEST(Attention, OperandsMayBeSlicesOfOneTensor) {
  Graph G;
  AttentionCase C = {
      .Batch = 2, .Heads = 3, .T = 19, .S = 19, .D = 8, .E = 8, .Causal = true};
  Expr Joined = G.uniform({2, 19, 72});
  auto Part = [&](int64_t I) {
    return G.reshape(G.slice(Joined, 2, 24 * I, 24), {2, 19, 3, 8});
  };
  addAttention(G, C, Part(0), Part(1), Part(2), {});
  Expr Same = G.uniform({2, 19, 3, 8});
  addAttention(G, C, Same, Same, Same, {});
  expectConforms(G);
}

} // namespace
