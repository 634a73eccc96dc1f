/// \file
/// Matmuls, at sizes around every tile and panel.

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

} // namespace
