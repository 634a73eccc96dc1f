/// \file
/// Functions whose results are rounded to 16 bits, for which a target may take
/// coarser instructions. They must still be right to that type's last place.

#include "test/conformance/Formulas.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

/// Evenly from \p Low to \p High, in an odd number of places.
Expr sweep(Graph &G, Type Element, double Low, double High) {
  constexpr int64_t Count = 1003;
  return G.tabulate({Count}, Element, [&](int64_t I) {
    return Low + (High - Low) * static_cast<double>(I) / (Count - 1);
  });
}

TEST(RoundedMath, IsRightToTheLastPlace) {
  constexpr Tolerance OfFunction = {.Relative = FunctionError};
  Graph G;
  for (Type Half : {G.BF16, G.F16}) {
    auto Output = [&](Expr Wide) {
      G.output(G.convert(Wide, Half), OfFunction);
    };
    auto X = [&](double Reach) {
      return G.toF32(sweep(G, Half, -Reach, Reach));
    };
    Output(apply<ExpOp>(X(100)));
    Output(apply<SigmoidOp>(X(80)));
    Output(apply<TanhOp>(X(12)));
    Output(apply<TanhOp>(X(1e-3)) * 3.0);
    Output(X(7) / X(300));
    Output(X(5) / apply<SqrtOp>(X(1e4)));
    Output(apply<ErfOp>(X(1e-3)));
    G.output(G.convert(apply<ErfOp>(X(1e6)) + 1.0, Half), {.Absolute = 2});
    // Whatever follows in f32 keeps its accuracy.
    Expr Shared = apply<TanhOp>(X(4));
    Output(Shared);
    G.output(Shared, OfFunction);
  }
  expectConforms(G);
}

TEST(RoundedMath, SlopesNearSaturation) {
  Graph G;
  for (Type Half : {G.BF16, G.F16}) {
    auto Add = [&](function_ref<Expr(Expr)> Function) {
      auto Curve =
          G.differentiate({sweep(G, Half, -9, 9)}, [&](ValueRange P) -> Value {
            return G.convert(Function(G.toF32(P[0])), Half);
          });
      // In f32 too, 1 + tanh(x) has only the digits that are left of 1's.
      constexpr Tolerance Cancelled = {.Absolute = 9 * FunctionError};
      G.output(Curve.Objective, Cancelled);
      G.output(Curve.Gradients[0], Cancelled);
    };
    Add([](Expr X) { return apply<TanhOp>(X); });
    Add([](Expr X) { return X * apply<SigmoidOp>(X); });
    Add([](Expr X) { return gelu(X); });
    Add([](Expr X) {
      return 0.5 * X * (1.0 + apply<ErfOp>(X * std::sqrt(0.5)));
    });
  }
  expectConforms(G);
}

} // namespace
