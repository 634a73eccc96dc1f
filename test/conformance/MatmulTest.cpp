/// \file
/// Matmuls and attention, at sizes around every tile and panel.

#include "test/conformance/Attention.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

/// Coarse matrices of the given shape, stored either way round.
Expr makeMatrices(Graph &G, Shape Sizes, bool Transposed, Type Element) {
  if (!Transposed)
    return G.coarse(Sizes, Element);
  std::swap(Sizes.back(), Sizes[Sizes.size() - 2]);
  return G.transpose(G.coarse(Sizes, Element));
}

/// The two bits of \p Layout transpose the two operands.
Expr makeMatmul(Graph &G, Sizes Batch, std::array<int64_t, 3> MNK,
                unsigned Layout, Type Element) {
  auto [M, N, K] = MNK;
  Shape Left(Batch), Right(Batch);
  Left.append({M, K});
  Right.append({K, N});
  Expr Lhs = makeMatrices(G, Left, Layout & 1, Element);
  return G.make<MatmulOp>(Lhs, makeMatrices(G, Right, Layout & 2, Element));
}

TEST(Matmul, SizesAroundTiles) {
  constexpr std::array<int64_t, 3> Cases[] = {
      {1, 1, 1},      {1, 257, 64},   {129, 1, 257},   {5, 7, 2},
      {6, 16, 1},     {7, 17, 3},     {8, 8, 1031},    {9, 9, 255},
      {11, 15, 256},  {12, 32, 513},  {13, 33, 17},    {17, 23, 128},
      {23, 24, 127},  {24, 25, 129},  {25, 47, 5},     {47, 49, 1025},
      {127, 129, 9},  {128, 128, 64}, {129, 127, 300}, {255, 256, 7},
      {256, 255, 16}, {257, 257, 33}, {3, 1031, 19},   {1031, 3, 19}};
  // Each size comes in three layouts, at which the variants take turns.
  std::vector<ingot::CompileOptions> Variants = getTargetVariants();
  for (unsigned FirstLayout : llvm::seq(3U)) {
    Graph G;
    unsigned Layout = FirstLayout;
    for (std::array<int64_t, 3> MNK : Cases)
      G.output(makeMatmul(G, {}, MNK, Layout++, G.F32));
    expectConforms(G, Variants[FirstLayout % Variants.size()]);
  }
}

TEST(Matmul, EveryLayoutAndBatch) {
  Graph G;
  for (unsigned Layout : llvm::seq(4U)) {
    G.output(makeMatmul(G, {}, {131, 67, 263}, Layout, G.F32));
    G.output(makeMatmul(G, {2, 1, 3}, {7, 19, 5}, Layout, G.F32));
    G.output(G.transpose(makeMatmul(G, {5}, {13, 33, 17}, Layout, G.F32)));
  }
  G.output(G.matmul(G.coarse({7, 5}, G.F32), G.coarse({3, 5, 19}, G.F32)));
  G.output(G.matmul(G.transpose(G.coarse({7, 3, 5}, G.F32), {1, 0, 2}),
                    G.transpose(G.coarse({19, 3, 5}, G.F32), {1, 2, 0})));
  expectConforms(G);
}

TEST(Matmul, SumsInF32) {
  Graph G;
  for (Type Element : G.floatTypes()) {
    G.output(makeMatmul(G, {}, {13, 19, 1031}, 2, Element));
    G.output(makeMatmul(G, {3}, {7, 33, 20}, 1, Element));
    G.output(G.matmul(G.uniform({13, 521}, Element, 0, 1),
                      G.uniform({521, 19}, Element, 0, 1)),
             {.Relative = sumError(521)});
  }
  expectConforms(G);
}

TEST(Matmul, AnEpilogueRunsOnceOnTheWholeSum) {
  Graph G;
  for (std::array<int64_t, 3> MNK :
       {std::array<int64_t, 3>{7, 19, 5}, {25, 48, 1031}}) {
    auto [M, N, K] = MNK;
    auto Linear = [&, N = N] {
      return makeMatmul(G, {}, MNK, 2, G.F32) + G.coarse({N}, G.F32);
    };
    G.output(apply<ReluOp>(Linear()) * G.coarse({M, 1}, G.F32) +
             G.coarse({M, N}, G.F32));
    G.output(G.convert(Linear(), G.BF16));
    Expr Kept = Linear();
    G.output(Kept);
    G.output(apply<TanhOp>(Kept), {.Relative = FunctionError});
  }
  expectVariantsConform(G);
}

TEST(Matmul, OperandsMayBeComputed) {
  Graph G;
  Expr X = G.coarse({13, 37}, G.F32), W = G.coarse({37, 19}, G.F32);
  // Padding that went through these would not stay zero.
  G.output(G.matmul(X + 1.0, W - 1.0));
  G.output(G.matmul(G.toF32(G.coarse({13, 37}, G.U8)), W));
  G.output(G.matmul(X, G.toF32(G.coarse({37, 19}, G.BF16))));
  G.output(G.matmul(G.slice(X, 1, 36, 19, -2), G.slice(W, 0, 5, 19)));
  G.output(G.matmul(G.concat({X, X}, 1), G.concat({W, -W + 1.0}, 0)));
  G.output(G.matmul(G.make<GatherOp>(X, G.integers({29}, G.I32, 0, 12)), W));
  G.output(G.matmul(G.constant(1, G.F32, {3, 37}), W));
  G.output(G.matmul(X, G.transpose(X)));
  G.output(G.matmul(G.matmul(X, W), G.transpose(W)));
  expectConforms(G);
}

TEST(Matmul, ANaNOrInfinityStaysInItsRowAndColumn) {
  Graph G;
  auto With = [&](Sizes Shape, double Special) {
    return G.tabulate(Shape, G.F32, [&](int64_t I) -> double {
      return I == 0 || I + 1 == countOf(Shape) ? Special : G.drawInteger(-1, 1);
    });
  };
  for (double Special : {NAN, INFINITY})
    G.output(G.matmul(With({7, 5}, Special), With({5, 19}, Special)));
  expectVariantsConform(G);
}

struct AttentionCase {
  int64_t Batch = 1, Heads = 1, T, S, D, E;
  bool Causal = false, Masked = false;
  /// Scores are about a third of this in size.
  double Sharpness = 3;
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
  BoolAttr Causal = G.getBoolAttr(C.Causal);
  FloatAttr Scale = G.getF64FloatAttr(C.Sharpness / std::sqrt(C.D));
  auto Forward = AttentionOp::create(G, Q, K, V, Mask, Causal, Scale);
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
