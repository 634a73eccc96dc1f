/// \file
/// Ops whose work follows an order or a choice that is in the data.

#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

TEST(Argsort, EveryTypeAndDirectionWithTies) {
  Graph G;
  for (bool Descending = false; Type Element : G.numberTypes()) {
    G.output(G.make<ArgsortOp>(G.coarse({3, 7}, Element), 7, Descending));
    Descending = !Descending;
    G.output(G.make<ArgsortOp>(G.coarse({2, 70}, Element), 70, Descending));
  }
  expectConforms(G);
}

TEST(Argsort, AwkwardLengthsAndCounts) {
  Graph G;
  for (auto [Rows, Length, Count] : {std::array<int64_t, 3>{1, 1, 1},
                                     {5, 1, 1},
                                     {33, 2, 2},
                                     {131, 8, 2},
                                     {3, 131, 1},
                                     {2, 257, 40},
                                     {1, 1031, 1031}})
    G.output(G.make<ArgsortOp>(G.coarse({Rows, Length}, G.F32), Count,
                               Length % 2 == 0));
  expectConforms(G);
}

TEST(Argsort, AFewOfMany) {
  Graph G;
  for (auto [Length, Count] : {std::pair{64, 2}, {1031, 3}, {5003, 13}}) {
    G.output(G.make<ArgsortOp>(G.uniform({2, Length}, G.BF16), Count, true));
    G.output(G.make<ArgsortOp>(
        G.constant(NAN, G.F32, Length) * G.uniform(Length), Count, false));
    G.output(G.make<ArgsortOp>(G.coarse(Length, G.I64), Count, false));
  }
  expectConforms(G);
}

TEST(Argsort, NanIsTheGreatestAndTheZerosAreEqual) {
  Graph G;
  const std::vector<double> Odd = {NAN, -NAN, INFINITY, -INFINITY,
                                   0.0, -0.0, 1,        -1};
  for (bool Descending : {false, true})
    for (int64_t Length : {6, 90}) {
      Expr X = G.tabulate({4, Length}, G.F32,
                          [&](int64_t) { return G.drawFrom(Odd); });
      G.output(G.make<ArgsortOp>(X, Length, Descending));
      G.output(G.make<ArgsortOp>(X, 2, Descending));
    }
  expectConforms(G);
}

TEST(Cumsum, EachAxisAndLength) {
  Graph G;
  for (const Shape &Sizes : {Shape{1}, Shape{5000}, Shape{3, 1, 4},
                             Shape{7, 131}, Shape{2, 300, 19}})
    for (int64_t Axis : llvm::seq(std::ssize(Sizes)))
      for (Type Element : {G.F32, G.I64})
        G.output(G.make<CumsumOp>(G.coarse(Sizes, Element), Axis));
  expectConforms(G);
}

TEST(PickGrad, RepeatedAndUnusedPlaces) {
  Graph G;
  for (Type Element : {G.F32, G.I64})
    for (auto [Tables, Count, Rows, Width] :
         {std::array<int64_t, 4>{1, 1, 1, 1},
          {37, 2, 8, 1},
          {3, 131, 17, 5},
          {2, 40, 300, 19}})
      G.output(G.make<PickGradOp>(
          RankedTensorType::get({Tables, Rows, Width}, Element),
          G.coarse({Tables, Count, Width}, Element),
          G.integers({Tables, Count}, G.I32, -1, Rows)));
  expectConforms(G);
}

TEST(PutRows, InPlaceOrInACopy) {
  Graph G;
  for (bool InPlace : {false, true})
    for (int64_t Width : {1, 19, 64}) {
      Expr Table = G.uniform({50, Width});
      Expr Places = G.tabulate(
          9, G.I32, [](int64_t I) { return I % 4 == 1 ? -1 : I * 11 % 50; });
      Expr Next = G.make<PutRowsOp>(
          Table, G.make<GatherOp>(Table, G.integers(9, G.I32, 0, 49)) * 2.0,
          Places);
      if (InPlace)
        G.overwrite(Table, Next, Exact,
                    Width == 1 ? Value() : G.scalar(Width % 2, G.Bool));
      else
        G.output(Next);
    }
  expectConforms(G);
}

/// Only the first \p Used experts are chosen.
void addExperts(Graph &G, Type Element, int64_t Rows, int64_t K, int64_t N,
                int64_t Experts, int64_t Used) {
  Precision Format = Element.isF32()   ? Precision::F32
                     : Element.isF16() ? Precision::F16
                                       : Precision::BF16;
  Expr X = G.coarse({Rows, K}, Element),
       Choice = G.integers(Rows, G.I32, 0, Used - 1);
  Expr Weight = Rows % 2 == 0 ? G.coarse({Experts, K, N}, Element)
                              : G.transpose(G.coarse({Experts, N, K}, Element));
  G.output(G.make<ExpertsOp>(X, Weight, Choice, Format));
  G.output(G.make<ExpertsGradOp>(typeOf(Weight).clone(G.F32), X,
                                 G.coarse({Rows, N}, Element), Choice, Format));
}

TEST(Experts, AwkwardSizesAndEmptyGroups) {
  Graph G;
  addExperts(G, G.F32, 1, 1, 1, 1, 1);
  addExperts(G, G.F32, 2, 5, 3, 7, 7);
  addExperts(G, G.F32, 131, 67, 19, 5, 3);
  addExperts(G, G.F32, 1700, 9, 33, 3, 2);
  addExperts(G, G.F32, 37, 300, 270, 2, 2);
  expectVariantsConform(G);
}

TEST(Experts, SixteenBits) {
  Graph G;
  addExperts(G, G.F16, 131, 40, 72, 4, 3);
  addExperts(G, G.BF16, 200, 19, 7, 3, 3);
  expectConforms(G);
}

} // namespace
