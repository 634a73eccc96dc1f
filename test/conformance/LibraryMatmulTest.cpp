/// \file
/// Matmuls that a library could take over along with their neighbours, and
/// matmuls that only look as if it could.

#include "test/conformance/Formulas.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

struct Extents {
  int64_t M, N, K;
};

/// Rows that are aligned as libraries like them, rows that are not, and ones.
constexpr Extents LayerSizes[] = {
    {16, 32, 24}, {7, 19, 5}, {1, 8, 3}, {5, 1, 9}};

/// That of tanh, and four roundings, times an input that is about as large as
/// the largest result.
constexpr Tolerance GeluError = {.OfLargest = FunctionError + 4};

/// With the weight stored as a linear layer has it.
Expr makeMatmul(Graph &G, Extents E, Type Element) {
  Expr X = G.coarse({E.M, E.K}, Element);
  return G.matmul(X, G.transpose(G.coarse({E.N, E.K}, Element)));
}

Expr makeLinear(Graph &G, Extents E) {
  Expr Matmul = makeMatmul(G, E, G.F32);
  return Matmul + G.coarse({E.N}, G.F32);
}

TEST(Matmul, WithABias) {
  Graph G;
  for (Extents E : LayerSizes) {
    G.output(makeLinear(G, E));
    G.output(apply<ReluOp>(makeLinear(G, E)));
    G.output(apply<ReluOp>(makeMatmul(G, E, G.F32)));
  }
  // Sums of three products of eighths, and a bias, are exact in 16 bits.
  for (Type Element : {G.F16, G.BF16}) {
    Expr Matmul = makeMatmul(G, {9, 16, 3}, Element);
    G.output(apply<ReluOp>(Matmul + G.coarse({16}, Element)));
  }
  Expr Bias = G.coarse({41}, G.F32), W = G.coarse({3, 5, 16}, G.F32);
  Expr X = G.coarse({3, 7, 5}, G.F32);
  G.output(G.slice(Bias, 0, 3, 16) + makeMatmul(G, {7, 16, 5}, G.F32));
  G.output(makeMatmul(G, {7, 16, 5}, G.F32) + G.slice(Bias, 0, 1, 16, 2));
  G.output(apply<ReluOp>(G.matmul(X, W) + G.slice(Bias, 0, 0, 16)));
  expectConforms(G);
}

TEST(Matmul, WithGelu) {
  Graph G;
  for (Extents E : LayerSizes) {
    G.output(gelu(makeLinear(G, E)), GeluError);
    Expr Kept = makeLinear(G, E);
    G.output(gelu(Kept), GeluError);
    G.output(Kept);
  }
  G.output(gelu(makeMatmul(G, {16, 32, 24}, G.F32)), GeluError);
  // A reshape lies between this matmul and its bias.
  Expr X = G.coarse({2, 5, 24}, G.F32), W = G.coarse({32, 24}, G.F32);
  Expr Kept = G.matmul(X, G.transpose(W)) + G.coarse({32}, G.F32);
  G.output(gelu(Kept), GeluError);
  G.output(Kept * 2.0);
  expectConforms(G);
}

TEST(Matmul, WithGeluInTF32) {
  // A library may take a tanh that is only as fine as the matmul's operands.
  constexpr Tolerance Coarse = {.OfLargest = 0x1p-11 / Epsilon};
  Graph G;
  for (Extents E : LayerSizes) {
    auto Linear = [&] {
      Expr X = G.coarse({E.M, E.K}, G.F32), W = G.coarse({E.K, E.N}, G.F32);
      Expr Matmul = G.matmul(X, W, Precision::TF32);
      return Matmul + G.coarse({E.N}, G.F32);
    };
    G.output(gelu(Linear()), Coarse);
    Expr Kept = Linear();
    G.output(gelu(Kept), Coarse);
    G.output(Kept);
  }
  expectConforms(G);
}

TEST(Matmul, ABatchLongerThanAGrid) {
  Graph G;
  Expr Lhs = G.coarse({65537, 1, 2}, G.F32),
       Rhs = G.coarse({65537, 2, 2}, G.F32);
  Expr Matmul = G.matmul(Lhs, Rhs);
  G.output(Matmul + G.coarse({65537, 1, 2}, G.F32));
  expectConforms(G);
}

TEST(Matmul, GradientsOfALayer) {
  Graph G;
  for (bool Smooth : {false, true}) {
    Expr X = G.coarse({2, 5, 8}, G.F32), W = G.coarse({16, 8}, G.F32);
    // No sum is zero, where relu has a corner.
    Expr Bias = G.precompute(G.coarse({16}, G.F32) + 1.0 / 128);
    auto Layer = G.differentiate({X, W, Bias}, [&](ValueRange P) -> Value {
      Expr Sum = G.matmul(P[0], G.transpose(P[1])) + G(P[2]);
      return Smooth ? gelu(Sum) : apply<ReluOp>(Sum);
    });
    G.output(Layer.Objective, Smooth ? GeluError : Exact);
    // The slope errs as the function does, and then up to 16 terms are added.
    for (Value Gradient : Layer.Gradients)
      G.output(Gradient, {.OfLargest = GeluError.OfLargest + sumError(16)});
  }
  expectConforms(G);
}

/// \p V as mixed precision stores it.
Expr stored(Graph &G, Value V, Type Half) {
  Value Narrow = G.convert(V, Half);
  Narrow.getDefiningOp()->setAttr(StoredAttribute, G.getUnitAttr());
  return G.toF32(Narrow);
}

/// A library may leave out one rounding to 16 bits, of a tensor that is then
/// summed. Each errs by half a last place, and they add up as the terms do.
Tolerance withinALastPlace(Type Half) {
  return {.OfLargest = (Half.isF16() ? 0x1p-10 : 0x1p-7) / Epsilon};
}

TEST(Matmul, GradientsOfSixteenBitLayersAroundAGelu) {
  Graph G;
  for (auto [Format, Hidden] : {std::pair(Precision::BF16, 24),
                                {Precision::F16, 40},
                                {Precision::BF16, 19}}) {
    Type Half = getHalfType(Format, G.getContext());
    auto Block = G.differentiate(
        {G.coarse({37, 5}, G.F32), G.coarse({Hidden, 5}, G.F32),
         G.coarse({Hidden}, G.F32), G.coarse({7, Hidden}, G.F32)},
        [&](ValueRange P) -> Value {
          Expr Sum = G.matmul(P[0], G.transpose(P[1]), Format) + G(P[2]);
          Expr Activated = stored(G, gelu(stored(G, Sum, Half)), Half);
          return stored(G, G.matmul(Activated, G.transpose(P[3]), Format),
                        Half);
        });
    G.output(Block.Objective, withinALastPlace(Half));
    for (Value Gradient : Block.Gradients)
      G.output(Gradient, withinALastPlace(Half));
  }
  expectConforms(G);
}

TEST(Matmul, WithTheSumsOfAnOperand) {
  Graph G;
  for (auto [Rows, Columns] : {std::pair(300, 48), {7, 19}, {1, 8}}) {
    for (bool IsLeft : {false, true}) {
      Expr Summed = G.coarse({Rows, Columns}, G.BF16),
           Other = G.coarse({Rows, 5}, G.BF16);
      G.output(G.matmul(G.transpose(IsLeft ? Summed : Other),
                        IsLeft ? Other : Summed, Precision::BF16));
      G.output(G.reduce(Reduction::Sum, G.toF32(Summed), 0));
    }
  }
  expectConforms(G);
}

TEST(Matmul, SeveralOfOneInput) {
  Graph G;
  for (bool IsTransposed : {false, true}) {
    SmallVector<Value> Parameters{G.coarse({37, 11}, G.F32)};
    for (int64_t Columns : {24, 8, 5, 16})
      Parameters.push_back(G.coarse(
          IsTransposed ? Shape{Columns, 11} : Shape{11, Columns}, G.F32));
    auto Layer = G.differentiate(Parameters, [&](ValueRange P) -> Value {
      SmallVector<Value> Results;
      for (Value Weight : llvm::reverse(P.drop_front())) {
        Expr Input = stored(G, P[0], G.BF16);
        Results.push_back(stored(
            G,
            G.matmul(Input, IsTransposed ? G.transpose(Weight) : G(Weight),
                     Precision::BF16),
            G.BF16));
      }
      return G.concat(Results, 1);
    });
    G.output(Layer.Objective);
    G.output(Layer.Gradients[0], withinALastPlace(G.BF16));
    for (Value Gradient : llvm::drop_begin(Layer.Gradients))
      G.output(Gradient);
  }
  expectConforms(G);
}

TEST(Matmul, LookalikesOfEpilogues) {
  Graph G;
  constexpr Extents Square = {16, 16, 8};
  auto Matmul = [&] { return makeMatmul(G, Square, G.F32); };
  Expr Bias = G.coarse({16}, G.F32), Other = G.coarse({16, 16}, G.F32);
  G.output(Matmul() + G.reshape(Bias, {16, 1}));
  G.output(G.transpose(Matmul()) + Bias);
  G.output(G.reshape(Matmul(), {32, 8}) + G.slice(Bias, 0, 0, 8));
  G.output(Matmul() - Bias);
  G.output(apply<ReluOp>(Matmul()) + Bias);
  G.output(apply<ReluOp>(Matmul() + Bias) + Other);
  G.output(gelu(Matmul() + Bias, 0.045), GeluError);
  // Something else needs what comes before the bias, or before the relu.
  Expr Shared = Matmul(), Biased = Matmul() + Bias;
  for (Expr Result : {Shared + Bias, Shared, apply<ReluOp>(Biased), Biased})
    G.output(Result);
  // The bias comes from the matmul itself.
  Expr Own = Matmul();
  G.output(Own + G.reduce(Reduction::Max, Own, 0));
  expectConforms(G);
}

TEST(Matmul, AddedToATensorOrAMatmul) {
  Graph G;
  for (Extents E : {LayerSizes[0], LayerSizes[1]}) {
    auto Matmul = [&] { return makeMatmul(G, E, G.F32); };
    Expr Other = G.coarse({E.M, E.N}, G.F32);
    G.output(Matmul() + Other);
    G.output(Other * 2.0 + Matmul());
    G.output(Other + makeLinear(G, E));
    G.output(apply<ReluOp>(makeLinear(G, E) + Other));
    G.output(Matmul() + G.transpose(G.coarse({E.N, E.M}, G.F32)));
    Expr First = Matmul(), Second = Matmul(), Twice = Matmul();
    G.output(First + Second + Matmul());
    G.output(Twice + Twice);
    Expr Total = G.coarse({E.M, E.N}, G.F32);
    G.overwrite(Total, Total + Matmul());
  }
  // The addend is also an operand, and then also the destination.
  Expr X = G.coarse({16, 16}, G.F32), Y = G.coarse({16, 16}, G.F32);
  G.output(X + G.matmul(X, X));
  G.overwrite(Y, Y + G.matmul(Y, X));
  Expr Batch = G.coarse({3, 16, 16}, G.F32);
  G.output(G.matmul(Batch, Batch) + Batch);
  G.output(G.matmul(Batch, G.transpose(Batch)) + X);
  expectConforms(G);
}

TEST(Matmul, OperandsMayBeViews) {
  Graph G;
  for (Type Element : {G.F32, G.BF16}) {
    Expr X = G.coarse({21, 40}, Element), W = G.coarse({37, 23}, Element);
    auto Window = [&](Value V, int64_t Row, int64_t Rows, int64_t Column,
                      int64_t Columns) {
      return G.slice(G.slice(V, 0, Row, Rows), 1, Column, Columns);
    };
    G.output(G.matmul(Window(X, 1, 8, 3, 16), Window(W, 5, 16, 1, 8)));
    G.output(G.matmul(G.transpose(Window(X, 3, 9, 1, 7)),
                      G.transpose(Window(W, 1, 5, 7, 9))));
    G.output(G.matmul(Window(X, 7, 1, 1, 11), Window(W, 3, 11, 5, 1)));
    G.output(G.matmul(Window(X, 1, 11, 3, 1), Window(W, 3, 1, 5, 13)));
    G.output(G.matmul(G.slice(G.slice(X, 0, 1, 7, 3), 1, 3, 37), W));
    G.output(G.matmul(G.slice(X, 1, 3, 37), G.slice(W, 0, 36, 37, -1)));
  }
  Expr Cube = G.coarse({7, 9, 11}, G.F32);
  Expr Odd = G.slice(Cube, 0, 1, 3, 2), Back = G.slice(Cube, 0, 6, 3, -1);
  G.output(G.matmul(Odd, G.transpose(G.slice(Cube, 0, 3, 3))));
  G.output(G.matmul(G.transpose(Odd), Back));
  expectConforms(G);
}

TEST(Matmul, OperandsMayBeBroadcastOrConstant) {
  Graph G;
  Expr X = G.coarse({7, 5}, G.F32), W = G.coarse({5, 19}, G.F32);
  auto Matmul = [&](Value Lhs, Value Rhs) {
    G.output(G.make<MatmulOp>(Lhs, Rhs));
  };
  Matmul(G.broadcast(X, {3, 7, 5}), G.coarse({3, 5, 19}, G.F32));
  Matmul(G.coarse({3, 7, 5}, G.F32), G.broadcast(W, {3, 5, 19}));
  Matmul(G.broadcast(X, {3, 7, 5}), G.broadcast(W, {3, 5, 19}));
  // No one stride steps through either of these batches.
  Expr Outer = G.coarse({2, 1, 7, 5}, G.F32);
  G.output(G.matmul(Outer, G.coarse({1, 3, 5, 19}, G.F32)));
  Matmul(G.broadcast(G.coarse({5}, G.F32), {7, 5}), W);
  Matmul(X, G.broadcast(G.coarse({5, 1}, G.F32), {5, 19}));
  Matmul(X, G.constant(0.5, G.F32, {5, 19}));
  Matmul(G.reshape(G.toF32(G.iota({35}, G.I32)), {7, 5}), W);
  G.output(G.matmul(X + 1.0, W) + G.constant(0.25, G.F32, {19}));
  expectConforms(G);
}

} // namespace
