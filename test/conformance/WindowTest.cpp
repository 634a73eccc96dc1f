/// \file
/// Patches, pooling and convolutions, on shapes that fit no vector or stride.

#include "dialects/nn/Windows.h"
#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

struct Layer {
  Shape Input;
  int64_t Features;
  Shape Kernel, Stride = {1, 1}, Padding = {0, 0}, Dilation = {1, 1};
  int64_t Groups = 1;

  Shape output() const {
    Shape Sizes{Input[0], 0, 0, Features};
    for (int Axis : {0, 1})
      Sizes[1 + Axis] =
          countWindows(Input[1 + Axis], Kernel[Axis], Stride[Axis],
                       Padding[Axis], Dilation[Axis]);
    return Sizes;
  }

  Shape patches() const {
    Shape Sizes = output();
    Sizes.pop_back();
    Sizes.append({Kernel[0], Kernel[1], Input[3]});
    return Sizes;
  }
};

/// Outputs a convolution and both its gradients, of operands from \p Make.
void convolve(Graph &G, const Layer &L, function_ref<Value(Sizes)> Make,
              Precision Format = Precision::F32) {
  Value X = Make(L.Input), Y = Make(L.output());
  Value W = Make({L.Features, L.Input[3] / L.Groups, L.Kernel[0], L.Kernel[1]});
  auto Output = [&](auto Op, Value Like, Value Lhs, Value Rhs) {
    G.output(G.make<decltype(Op)>(typeOf(Like).clone(G.F32), Lhs, Rhs, L.Stride,
                                  L.Padding, L.Dilation, L.Groups, Format));
  };
  Output(ConvOp(), Y, X, W);
  Output(ConvInputGradOp(), X, Y, W);
  Output(ConvWeightGradOp(), W, X, Y);
}

void convolveAll(Graph &G, ArrayRef<Layer> Layers) {
  for (const Layer &L : Layers)
    convolve(G, L, [&](Sizes Shape) { return G.coarse(Shape, G.F32); });
}

TEST(Conv, StridesPaddingsAndDilations) {
  Graph G;
  convolveAll(G, {{{2, 5, 7, 3}, 5, {3, 2}},
                  {{1, 9, 8, 2}, 3, {3, 3}, {2, 2}, {1, 1}},
                  {{2, 5, 6, 5}, 4, {1, 1}, {2, 3}},
                  {{1, 10, 11, 3}, 2, {2, 7}, {3, 2}, {4, 3}},
                  {{1, 9, 9, 2}, 3, {3, 2}, {1, 2}, {2, 1}, {2, 3}},
                  {{3, 4, 6, 1}, 7, {4, 3}, {4, 3}},
                  {{2, 3, 2, 6}, 3, {1, 1}}});
  expectConforms(G);
}

TEST(Conv, ChannelsAroundVectors) {
  Graph G;
  convolveAll(G, {{{1, 5, 4, 32}, 16, {3, 3}, {1, 1}, {1, 1}},
                  {{1, 4, 5, 24}, 17, {2, 3}, {2, 1}, {1, 1}},
                  {{1, 6, 6, 3}, 20, {5, 7}, {2, 2}, {2, 3}}});
  expectVariantsConform(G);
}

TEST(Conv, FewResultChannels) {
  Graph G;
  convolveAll(G, {{{2, 9, 11, 16}, 1, {3, 3}, {1, 1}, {1, 1}},
                  {{1, 8, 7, 13}, 3, {2, 3}, {1, 1}, {3, 0}, {2, 2}},
                  {{3, 1, 5, 4}, 1, {1, 5}}});
  expectConforms(G);
}

TEST(Conv, GroupsAndDepthwise) {
  Graph G;
  convolveAll(G, {{{2, 5, 4, 6}, 9, {3, 2}, {2, 1}, {1, 1}, {1, 1}, 3},
                  {{2, 5, 6, 19}, 19, {3, 3}, {1, 1}, {1, 1}, {1, 1}, 19},
                  {{1, 7, 8, 3}, 6, {3, 2}, {2, 3}, {2, 1}, {2, 1}, 3}});
  expectConforms(G);
}

TEST(Conv, SumsAWeightsGradientOverManyPixels) {
  Graph G;
  convolveAll(G, {{{3, 27, 41, 1}, 2, {2, 2}, {1, 1}, {1, 1}}});
  expectConforms(G);
}

TEST(Conv, RoundsItsOperandsAndNotItsSums) {
  const Layer Dense{{1, 5, 5, 8}, 8, {3, 3}, {2, 1}, {1, 1}},
      Depthwise{{1, 4, 5, 8}, 8, {3, 3}, {1, 1}, {1, 1}, {1, 1}, 8};
  Graph G;
  // Sixteen bits round these to signs, whose sums here all fit in 16 bits too.
  auto NearSigns = [&](Sizes Shape) {
    return G.tabulate(Shape, G.F32, [&](int64_t) {
      return (G.chance(0.5) ? 1 : -1) * (1 + G.drawReal(-1e-4, 1e-4));
    });
  };
  convolve(G, Dense, NearSigns, Precision::BF16);
  convolve(G, Depthwise, NearSigns, Precision::F16);
  convolve(G, Dense,
           [&](Sizes Shape) { return G.convert(NearSigns(Shape), G.F16); });
  expectConforms(G);
}

TEST(Patches, AndTheirTranspose) {
  const Layer Layers[] = {{{2, 5, 7, 3}, 0, {2, 2}, {2, 2}},
                          {{1, 7, 6, 16}, 0, {3, 3}, {2, 2}, {1, 1}},
                          {{2, 6, 9, 1}, 0, {2, 3}, {3, 1}, {0, 2}},
                          {{1, 9, 8, 5}, 0, {3, 2}, {2, 1}, {1, 0}, {2, 3}}};
  Graph G;
  for (const Layer &L : Layers) {
    Value Image = G.coarse(L.Input, G.F32), Taps = G.coarse(L.patches(), G.F32);
    G.output(G.make<PatchesOp>(Taps.getType(), Image, L.Stride, L.Padding,
                               L.Dilation, APFloat(-3.0)));
    G.output(G.make<OverlapAddOp>(Image.getType(), Taps, L.Stride, L.Padding,
                                  L.Dilation));
  }
  expectVariantsConform(G);
}

TEST(FirstMax, TakesTheFirstOfEquals) {
  Graph G;
  auto Output = [&](Value X) {
    for (Value Result : FirstMaxOp::create(G, X).getResults())
      G.output(Result);
  };
  for (int64_t Places : {1, 4, 16, 17, 256, 257})
    Output(G.coarse({3, Places, 5}, Places == 16 ? G.BF16 : G.F32));
  for (int64_t Places : {4, 20})
    Output(G.tabulate({Places, 3}, G.F32, [](int64_t At) {
      return At == 4 ? std::numeric_limits<double>::quiet_NaN()
                     : -std::numeric_limits<double>::infinity();
    }));
  expectConforms(G);
}

} // namespace
