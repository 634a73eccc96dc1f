/// \file
/// Convolutions whose types a library could round more than the graph says.

#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

/// A strided and dilated convolution, and then its two gradients. \p Make gives
/// the first factor of each, and the second is coarse.
std::array<Expr, 3> convolve(Graph &G, Precision Format, int64_t Channels,
                             int64_t Groups, function_ref<Value(Sizes)> Make) {
  const Shape X{2, 7, 5, Channels}, W{Channels, Channels / Groups, 3, 2},
      Y{2, 4, 3, Channels};
  const Shape Stride{2, 1}, Padding{1, 0}, Dilation{1, 2};
  auto Build = [&](auto Op, Sizes Result, Sizes Lhs, Sizes Rhs) {
    Value First = Make(Lhs), Second = G.coarse(Rhs, G.F32);
    return G.make<decltype(Op)>(RankedTensorType::get(Result, G.F32), First,
                                Second, Stride, Padding, Dilation, Groups,
                                Format);
  };
  return {Build(ConvOp(), Y, X, W), Build(ConvInputGradOp(), X, Y, W),
          Build(ConvWeightGradOp(), W, X, Y)};
}

/// Multiples of 2^-Bits from -1 to 1. With 13 bits or fewer, every sum here is
/// exact in f32.
auto withBits(Graph &G, int Bits) {
  return [&G, Scale = int64_t{1} << Bits](Sizes Shape) {
    return G.tabulate(Shape, G.F32, [&](int64_t) {
      return static_cast<double>(G.drawInteger(-Scale, Scale)) /
             static_cast<double>(Scale);
    });
  };
}

TEST(Conv, KeepsEveryBitThatItsPrecisionHas) {
  Graph G;
  // TensorFloat-32 has eleven, and no sum of the last two fits their own type.
  for (auto [Format, Bits] :
       {std::pair(Precision::F32, 13), std::pair(Precision::TF32, 11),
        std::pair(Precision::F16, 11), std::pair(Precision::BF16, 8)})
    for (Expr Sums : convolve(G, Format, 16, 1, withBits(G, Bits)))
      G.output(Sums);
  expectConforms(G);
}

TEST(Conv, SixteenBitOperandsAroundTiles) {
  Graph G;
  for (auto [Channels, Groups] :
       {std::pair(40, 1), {88, 1}, {136, 1}, {21, 1}, {48, 2}})
    for (Expr Sums :
         convolve(G, Precision::BF16, Channels, Groups, withBits(G, 3)))
      G.output(Sums);
  // So many pixels take taller tiles, and the weight's gradient is in parts.
  const Shape X{3, 105, 107, 8}, W{8, 8, 1, 2}, Y{3, 105, 106, 8};
  const Shape Ones{1, 1}, Zeros{0, 0};
  Expr Image = G.cyclic(X, G.F16);
  auto Build = [&](auto Op, Sizes Result, Sizes Rhs) {
    return G.make<decltype(Op)>(RankedTensorType::get(Result, G.F32), Image,
                                G.cyclic(Rhs, G.F16), Ones, Zeros, Ones, 1,
                                Precision::F16);
  };
  G.output(apply<ReluOp>(Build(ConvOp(), Y, W) + G.coarse({8}, G.F32)));
  G.output(Build(ConvWeightGradOp(), W, Y));
  expectConforms(G);
}

TEST(Conv, RoundsSixteenBitResultsOnce) {
  Graph G;
  for (Precision Format : {Precision::BF16, Precision::F16}) {
    Type Half = getHalfType(Format, G.getContext());
    for (auto [Channels, Groups] : {std::pair(16, 1), {9, 3}, {5, 5}}) {
      auto [Y, X, W] = convolve(G, Format, Channels, Groups, withBits(G, 8));
      G.output(G.convert(Y, Half));
      G.output(G.convert(X, Half));
    }
    // Something else needs these sums before they are rounded.
    auto [Y, X, W] = convolve(G, Format, 3, 1, withBits(G, 8));
    G.output(G.convert(Y + G.coarse({3}, G.F32), Half));
    G.output(G.convert(X, Half));
    G.output(X);
  }
  expectConforms(G);
}

} // namespace
