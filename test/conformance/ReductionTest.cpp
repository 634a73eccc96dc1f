/// \file
/// Reductions, and the composites that work along rows.

#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

constexpr Reduction Kinds[] = {Reduction::Sum, Reduction::Max, Reduction::Min};

TEST(Reductions, EveryAxisSubset) {
  Graph G;
  for (const Shape &From : {Shape{3, 5, 2, 19}, Shape{7, 1, 16}}) {
    Expr X = G.coarse(From, G.F32), Y = G.uniform(From);
    for (unsigned Subset : llvm::seq(1U, 1U << From.size())) {
      Shape Axes;
      for (int64_t Axis : llvm::seq(rankOf(X)))
        if (Subset >> Axis & 1)
          Axes.push_back(Axis);
      G.output(G.reduce(Reduction::Sum, X, Axes));
      G.output(G.reduce(Kinds[1 + Subset % 2], Y, Axes));
    }
  }
  expectConforms(G);
}

TEST(Reductions, EveryKindInEveryType) {
  Graph G;
  for (Type Element : G.numberTypes()) {
    Expr X = G.coarse({301, 37}, Element);
    for (Reduction Kind : Kinds)
      for (int64_t Axis : {0, 1})
        G.output(G.reduce(Kind, X, Axis));
  }
  expectConforms(G);
}

TEST(Reductions, LargeAndPrimeExtents) {
  Graph G;
  for (const Shape &From :
       {Shape{1, 100003, 1}, Shape{3, 8209, 1}, Shape{1031, 3, 1},
        Shape{1, 8209, 3}, Shape{1, 2, 4099}, Shape{5, 257, 67},
        Shape{1, 1024, 128}})
    G.output(G.reduce(Reduction::Sum, G.coarse(From, G.F32), 1));
  expectVariantsConform(G);
}

TEST(Reductions, SumsKeepThePrecisionOfF32) {
  Graph G;
  for (Type Element : G.floatTypes()) {
    Expr X = G.uniform({4099, 13}, Element, 0, 1);
    G.output(G.reduce(Reduction::Sum, X, 0), {.Relative = sumError(4099)});
    G.output(G.reduceAll(Reduction::Sum, X), {.Relative = sumError(4099 * 13)});
  }
  expectConforms(G);
}

TEST(Reductions, UnusedLanesTakeNoPart) {
  Graph G;
  for (int64_t Axis : {0, 1}) {
    // Zero would win each of these, and the last turns zero into one.
    G.output(G.reduce(Reduction::Max, G.uniform({5, 19}, G.F32, -2, -1), Axis));
    G.output(G.reduce(Reduction::Min, G.integers({5, 19}, G.I32, 1, 99), Axis));
    G.output(G.reduce(Reduction::Sum, G.coarse({5, 19}, G.F32) + 1.0, Axis));
  }
  expectVariantsConform(G);
}

/// Row R is ordinary but for \p Special at column R. The last has nothing else.
Expr makeRowsWith(Graph &G, double Special, int64_t Length) {
  return G.tabulate({Length + 1, Length}, G.F32, [&](int64_t I) {
    int64_t Row = I / Length;
    return Row == I % Length || Row == Length ? Special
                                              : G.drawInteger(-8, 8) / 8.0;
  });
}

TEST(Reductions, NaNsAndInfinitiesInEveryPlace) {
  Graph G;
  for (double Special : {NAN, INFINITY, -INFINITY}) {
    Expr X = makeRowsWith(G, Special, 37);
    Expr Columns = G.precompute(G.transpose(X));
    for (Reduction Kind : Kinds) {
      G.output(G.reduce(Kind, X, 1));
      G.output(G.reduce(Kind, Columns, 0));
    }
    G.output(G.make<ArgmaxOp>(X));
  }
  expectConforms(G);
}

TEST(Reductions, FeedBroadcasts) {
  Graph G;
  for (const Shape &From : {Shape{1, 1}, Shape{13, 37}, Shape{37, 37}}) {
    Expr X = G.coarse(From, G.F32);
    Expr Shifted = X - G.reduceRows(Reduction::Max, X);
    G.output(Shifted * G.reduceRows(Reduction::Sum, Shifted));
    G.output(Shifted - G.reduce(Reduction::Min, Shifted, 0));
    G.output(X - G.reduceAll(Reduction::Sum, X));
    // In a square, the totals of the rows can also run along a row.
    if (From[0] == From[1])
      G.output(X - G.reduce(Reduction::Sum, X, 1));
  }
  expectVariantsConform(G);
}

TEST(Rows, OfLengthsAroundWarpsAndBlocks) {
  Graph G;
  for (int64_t Length : {1, 2, 4, 31, 32, 33, 100, 128, 129, 255, 256, 260, 513,
                         1024, 1025, 2048, 4097, 5000}) {
    // Short rows may share a block, and must then leave the last one part full.
    int64_t Rows = Length < 200 ? 37 : 3;
    G.output(G.reduce(Reduction::Sum, G.coarse({Rows, Length}, G.F32), 1));
    // Two reductions in a row, of which the second needs the first.
    Expr X = G.integers({Rows, Length}, G.F32, -1000, 1000);
    Expr Shifted = X - G.reduceRows(Reduction::Max, X);
    G.output(Shifted - G.reduceRows(Reduction::Sum, Shifted));
  }
  expectConforms(G);
}

/// As a norm's gradient does, with those of its two parameters.
TEST(Rows, ThatAreAlsoSummedDownTheirColumns) {
  Graph G;
  G.setPrecision(Precision::BF16);
  Expr X = G.toF32(G.cyclic({8192, 72}, G.BF16)),
       Y = G.toF32(G.cyclic({8192, 72}, G.BF16));
  Expr Centred = X - G.reduceRows(Reduction::Max, X + Y);
  G.output(G.convert(Centred, G.BF16));
  G.output(G.reduce(Reduction::Sum, Centred, 0));
  G.output(G.reduce(Reduction::Sum, X * Y, 0));
  expectConforms(G);
}

TEST(Rows, ArgmaxTakesTheFirstOfEquals) {
  Graph G;
  for (Type Element : G.numberTypes())
    G.output(G.make<ArgmaxOp>(G.integers({29, 37}, Element, -9, 9)));
  for (const Shape &From : {Shape{1}, Shape{3, 1}, Shape{2, 3, 4099}})
    G.output(G.make<ArgmaxOp>(G.coarse(From, G.I64)));
  expectConforms(G);
}

/// Adds the three ops on logits that lie within \p Spread of their row's
/// largest.
void addSoftmaxes(Graph &G, Expr Logits, double Spread, Type Label) {
  // Subtracting the largest errs by half the spread, which exp makes relative;
  // then come exp, the sum, and a division or log.
  int64_t Classes = shapeOf(Logits).back();
  double Error = Spread + 2 * FunctionError + sumError(Classes);
  G.output(apply<SoftmaxOp>(Logits), {.Relative = Error});
  G.output(apply<LogSoftmaxOp>(Logits), {.Absolute = Error});
  Expr Labels = G.integers(shapeOf(Logits).drop_back(), Label, -2, Classes + 1);
  G.output(G.make<CrossEntropyOp>(Logits, Labels), {.Absolute = Error});
}

TEST(Rows, SoftmaxesOfAnyLength) {
  Graph G;
  for (const Shape &From :
       {Shape{1}, Shape{5, 1}, Shape{131, 10}, Shape{2, 3, 64}, Shape{3, 5003}})
    addSoftmaxes(G, G.uniform(From, G.F32, -4, 4), 8, G.I32);
  expectVariantsConform(G);
}

TEST(Rows, SoftmaxesOfExtremeLogits) {
  Graph G;
  for (Type Element : G.floatTypes())
    addSoftmaxes(G, G.uniform({13, 37}, Element, -4, 4), 8, G.I64);
  for (double Offset : {-1e4, 1e4})
    addSoftmaxes(G, G.uniform({13, 37}, G.F32, Offset, Offset + 8), 8, G.I32);
  addSoftmaxes(G, G.uniform({13, 37}, G.F32, -100, 100), 200, G.I32);
  for (double Special : {NAN, INFINITY, -INFINITY})
    addSoftmaxes(G, makeRowsWith(G, Special, 37), 2, G.I32);
  expectConforms(G);
}

void addNormalize(Graph &G, Expr X, bool Center, Tolerance Allowed) {
  auto Op =
      NormalizeOp::create(G, X, G.getBoolAttr(Center), G.getF64FloatAttr(1e-5));
  for (Value Result : Op->getResults())
    G.output(Result, Allowed);
}

TEST(Rows, Normalize) {
  Graph G;
  for (bool Center : {false, true}) {
    auto Add = [&](Sizes From, Type Element) {
      // Two sums, and a few single roundings.
      addNormalize(G, G.uniform(From, Element), Center,
                   {.OfLargest = 2 * sumError(From.back()) + 4});
    };
    for (const Shape &From : {Shape{1}, Shape{2, 3, 64}, Shape{3, 5003}})
      Add(From, G.F32);
    for (Type Element : G.floatTypes())
      Add({13, 37}, Element);
  }
  // The mean errs in proportion to its size. Subtracting its square from the
  // mean square would err in proportion to that square.
  addNormalize(G, G.uniform({13, 37}, G.F32, 999, 1001), true,
               {.OfLargest = 1000 * sumError(37)});
  expectConforms(G);
}

} // namespace
