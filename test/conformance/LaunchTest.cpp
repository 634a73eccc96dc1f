/// \file
/// What a GPU does for speed: shared launches, rows with few lanes, and padded
/// matmuls. A CPU must give the same answers.

#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

TEST(Launches, SharingOneChangesNoBit) {
  Graph G;
  // The sums are inexact, so that another order would show.
  auto Sum = [&](Sizes Shape, int64_t Axis) {
    G.output(G.reduce(Reduction::Sum, G.uniform(Shape, G.F32, 0, 1), Axis),
             {.Relative = sumError(Shape[Axis])});
  };
  for (int64_t Columns : {3, 64, 130, 130, 515, 4000}) {
    Sum({2, Columns}, 1);
    Sum({9, Columns}, 0);
    Expr Old = G.coarse({Columns}, G.F32);
    G.overwrite(Old, Old * 0.5);
  }
  for (int64_t Columns : {7, 7, 140, 140})
    Sum({1024, Columns}, 1);

  reference::Globals Want = interpret(G, G.initialValues());
  CompileOptions Apart = getTargetOptions();
  Apart.Disabled = {"merge-launches"};
  reference::Globals Merged = expectResults(G, getTargetOptions(), Want);
  reference::Globals Unmerged = expectResults(G, Apart, Want);
  for (const auto &[Symbol, Values] : Merged)
    EXPECT_EQ(Values.encode(), Unmerged.at(Symbol).encode()) << Symbol;
}

TEST(Launches, NoneTakesMorePointersThanCudaAllows) {
  Graph G;
  SmallVector<Value> Pieces, Matmuls;
  for (int Piece = 0; Piece < 520; ++Piece)
    Pieces.push_back(G.coarse({1, 2}, G.F32));
  G.output(G.concat(Pieces, 0));
  for (size_t Piece = 0; Piece < Pieces.size(); Piece += 2)
    Matmuls.push_back(G(Pieces[Piece]) * G(Pieces[Piece + 1]));
  G.output(G.concat(Matmuls, 1) + 1.0);
  expectConforms(G);
}

TEST(Rows, ManyShortOnes) {
  Graph G;
  for (int64_t Columns : {2, 13, 64, 65, 256}) {
    Expr X = G.coarse({1031, Columns}, G.BF16), Wide = G.toF32(X);
    Expr Below = Wide - G.reduceRows(Reduction::Max, Wide);
    G.output(G.convert(Below, G.BF16));
    G.output(G.reduceRows(Reduction::Sum, Below));
  }
  expectConforms(G);
}

TEST(Reductions, WorkOnTheTotalsOfColumns) {
  Graph G;
  for (int64_t Columns : {3, 32, 77}) {
    Expr X = G.coarse({5, 6, Columns}, G.F32);
    Expr Total = G.reduce(Reduction::Sum, X, 1);
    Expr Spread = G.reduce(Reduction::Max, X, 1) - Total;
    G.output(G.convert(Spread * G.coarse({Columns}, G.F32), G.BF16));
    G.output(X - G.unsqueeze(Spread, 1));
  }
  expectConforms(G);
}

/// No padding may reach a total or a matmul, even where it is not 0.
TEST(Matmul, LongOddRowsAndWhatFollows) {
  constexpr int64_t Rows = 64, Depth = 64, Columns = 1027;
  Graph G;
  Expr X = G.coarse({Rows, Depth}, G.F32);
  Expr Weight = G.coarse({Columns, Depth}, G.F32);
  Expr Scores = G.matmul(X, G.transpose(Weight), Precision::BF16) +
                G.coarse({Columns}, G.F32);
  G.output(Scores);
  G.output(G.reduceRows(Reduction::Max, -apply<AbsOp>(Scores) - 1.0));
  G.output(G.reduceRows(Reduction::Min, apply<AbsOp>(Scores) + 1.0));
  G.output(G.make<ArgmaxOp>(-apply<AbsOp>(Scores)));

  Expr Signs = apply<SignOp>(Scores) + 0.5;
  G.output(G.reduce(Reduction::Sum, Signs, 0));
  G.output(G.reduce(Reduction::Sum, Signs, 1));
  G.output(G.matmul(Signs, Weight, Precision::BF16));
  G.output(G.matmul(G.transpose(Signs), X, Precision::BF16) + Weight);
  expectConforms(G);
}

} // namespace
