/// \file
/// Matmuls and attention in a lower precision, and the casts around them.

#include "test/conformance/Attention.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

constexpr std::array Halves{Precision::BF16, Precision::F16};

Type halfOf(Graph &G, Precision Format) {
  return getHalfType(Format, G.getContext());
}

Expr roundTo(Graph &G, Value V, Type Half) {
  return G.toF32(G.convert(V, Half));
}

/// Near eighths that are not 0, and nearer than any other number of 16 bits: a
/// matmul is exact only if it rounds these.
Expr nearlyCoarse(Graph &G, Sizes Shape) {
  return G.tabulate(Shape, G.F32, [&](int64_t) {
    double Eighths = static_cast<double>(G.drawInteger(1, 8)) / 8;
    return (G.chance(0.5) ? Eighths : -Eighths) * (1 + G.drawReal(-1e-4, 1e-4));
  });
}

TEST(Matmul, RoundsItsOperandsAndNotItsSums) {
  Graph G;
  for (Precision Format : Halves) {
    Type Half = halfOf(G, Format);
    G.output(G.matmul(nearlyCoarse(G, {19, 301}),
                      G.transpose(nearlyCoarse(G, {37, 301})), Format));
    G.output(G.matmul(G.transpose(nearlyCoarse(G, {3, 301, 19})),
                      nearlyCoarse(G, {3, 301, 5}), Format));
    G.output(
        G.matmul(G.coarse({7, 301}, Half), G.coarse({301, 16}, Half), Format));
  }
  G.output(G.matmul(G.coarse({7, 301}, G.F32), G.coarse({301, 16}, G.F32),
                    Precision::TF32));
  expectVariantsConform(G);
}

TEST(Matmul, AddsInF32ToSixteenBitMatmuls) {
  Graph G;
  for (Precision Format : Halves) {
    auto Matmul = [&] {
      return G.matmul(nearlyCoarse(G, {9, 67}), nearlyCoarse(G, {67, 16}),
                      Format);
    };
    // No sum with this fits in 16 bits, and each is exact in f32.
    auto Fine = [&](Sizes Shape) {
      return G.precompute(G.coarse(Shape, G.F32) + 0x1p-15);
    };
    G.output(apply<ReluOp>(Matmul() + Fine({16})));
    G.output(G.convert(Matmul() + Fine({9, 16}), halfOf(G, Format)));
    Expr Total = Fine({9, 16});
    G.overwrite(Total, Total + Matmul());
  }
  expectConforms(G);
}

TEST(Matmul, WithSixteenBitResults) {
  Graph G;
  for (Precision Format : Halves) {
    Type Half = halfOf(G, Format);
    auto Matmul = [&](int64_t Depth) {
      return G.matmul(nearlyCoarse(G, {2, 5, Depth}),
                      G.transpose(nearlyCoarse(G, {16, Depth})), Format);
    };
    auto Residual = [&] { return G.toF32(G.coarse({2, 5, 16}, Half)); };
    G.output(G.convert(Matmul(301), Half));
    G.output(G.convert(Matmul(301) + Residual(), Half));
    // A fallback rounds before the bias too, so these sums are exact in 16
    // bits.
    Expr Bias = G.coarse({16}, G.F32);
    G.output(G.convert(apply<ReluOp>(Matmul(3) + Bias), Half));
    G.output(G.convert(Matmul(2) + Bias + Residual(), Half));
    G.output(G.convert(Matmul(3) + G.toF32(G.coarse({16}, Half)), Half));
    // The rounding between the matmul and the sum must stay.
    G.output(roundTo(G, Matmul(301), Half) + Residual());
  }
  expectConforms(G);
}

TEST(Matmul, GradientsOfSixteenBitMatmulsAreF32) {
  Graph G;
  for (Precision Format : Halves) {
    Expr X = nearlyCoarse(G, {67, 8}), W = nearlyCoarse(G, {16, 8});
    auto Layer = G.differentiate({X, W}, [&](ValueRange P) -> Value {
      return G.matmul(P[0], G.transpose(P[1]), Format);
    });
    for (Value Gradient : Layer.Gradients)
      G.output(Gradient, {.OfLargest = sumError(67)});
  }
  expectConforms(G);
}

TEST(Elementwise, CastsMoveAcrossViewsButEveryRoundingStays) {
  Graph G;
  for (Type Half : {G.BF16, G.F16}) {
    Type Other = Half == G.F16 ? G.BF16 : G.F16;
    Expr X = G.uniform({6, 20}), Rounded = roundTo(G, X * 3.0, Half);
    Expr Left = G.slice(Rounded, 1, 0, 8), Right = G.slice(Rounded, 1, 12, 8);
    G.output(Rounded);
    G.output(G.convert(G.transpose(Left), Half));
    G.output(G.convert(G.concat({Right, Left}, 1), Other));
    G.output(G.convert(G.concat({Left, X}, 1), Half));
    G.output(roundTo(G, G.broadcast(G.transpose(X), {2, 20, 6}), Half));
    G.output(G.make<GatherOp>(Rounded, G.integers({7}, G.I32, 0, 5)));
  }
  expectConforms(G);
}

TEST(Attention, InEachLowerPrecision) {
  Graph G;
  for (Precision Format : {Precision::BF16, Precision::F16, Precision::TF32}) {
    Type Element = Format == Precision::TF32 ? G.F32 : halfOf(G, Format);
    Shape Heads{2, 19, 3, 8};
    Expr Q = G.coarse(Heads, Element), K = G.coarse(Heads, Element),
         V = G.coarse(Heads, Element), Gradient = G.coarse(Heads, Element);
    Expr Mask = G.tabulate({2, 3, 19, 19}, G.Bool, [&](int64_t I) {
      return I / 19 % 5 != 2 && G.chance(0.67);
    });
    auto Forward = AttentionOp::create(
        G, ValueRange{Q, K, V},
        Scoring{.Causal = true, .Scale = 0.25, .Format = Format, .Mask = Mask});
    auto Backward = addBackward(G, Forward, Gradient);
    // The weights and the slopes are each rounded once, by half a last place.
    double LastPlace = Format == Precision::BF16 ? 0x1p-7 : 0x1p-10;
    Tolerance Allowed = {.OfLargest = LastPlace / Epsilon};
    G.output(Forward->getResult(0), Allowed);
    for (Value Output : Backward->getResults())
      G.output(Output, Allowed);
    // The scores are exact, and the softmax is in f32.
    G.output(Forward.getLogSumExp(),
             {.OfLargest = 2 * FunctionError + sumError(19)});
  }
  expectConforms(G);
}

} // namespace
