/// \file
/// Ops that move elements, and writes that move them between globals.

#include "test/conformance/Harness.h"

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

void expectConformsFusedOrNot(const Graph &G) {
  ingot::CompileOptions Unfused = getTargetOptions();
  Unfused.Disabled = {"fuse"};
  expectConforms(G, {getTargetOptions(), Unfused});
}

TEST(Shapes, EveryOpInEveryType) {
  Graph G;
  for (Type Element : G.allTypes()) {
    Expr X = G.coarse({5, 19}, Element);
    G.output(G.reshape(X, {19, 1, 5}));
    G.output(G.broadcast(G.coarse({5, 1}, Element), {3, 5, 19}));
    G.output(G.transpose(X));
    G.output(G.slice(X, 1, 17, 9, -2));
    G.output(G.concat({X, G.coarse({5, 3}, Element), X}, 1));
    G.output(G.make<GatherOp>(X, G.integers({7}, G.I32, 0, 4)));
  }
  expectConforms(G);
}

TEST(Shapes, EveryPermutation) {
  Graph G;
  for (const Shape &From : {Shape{3, 17, 8}, Shape{2, 1, 5, 16}}) {
    Expr X = G.uniform(From);
    auto Axes = llvm::to_vector(llvm::seq(rankOf(X)));
    while (std::next_permutation(Axes.begin(), Axes.end()))
      G.output(G.transpose(X, Axes));
  }
  G.output(G.transpose(G.uniform({257, 131})));
  expectConforms(G);
}

TEST(Shapes, BroadcastsAlongEveryAxisSubset) {
  Graph G;
  for (const Shape &To : {Shape{3, 5, 19}, Shape{2, 16, 8}}) {
    for (unsigned Subset : llvm::seq(1U, 8U)) {
      Shape From = To;
      for (unsigned Axis : llvm::seq(3U))
        if (Subset >> Axis & 1)
          From[Axis] = 1;
      G.output(G.broadcast(G.uniform(From), To));
    }
  }
  expectConforms(G);
}

TEST(Shapes, SlicesWithAnyStride) {
  Graph G;
  Expr X = G.uniform({19, 37});
  for (int64_t Axis : {0, 1}) {
    int64_t Size = shapeOf(X)[Axis];
    G.output(G.slice(X, Axis, Size - 1, 1));
    G.output(G.slice(X, Axis, 3, 16));
    G.output(G.slice(X, Axis, 1, Size / 3, 3));
    G.output(G.slice(X, Axis, Size - 1, Size, -1));
    G.output(G.slice(X, Axis, Size - 2, Size / 2, -2));
  }
  expectVariantsConform(G);
}

TEST(Shapes, ConcatenatesAlongEveryAxis) {
  Graph G;
  for (int64_t Axis : {0, 1, 2}) {
    for (const Shape &Lengths : {Shape{1, 7, 1, 10}, Shape{16, 32, 16}}) {
      SmallVector<Value> Pieces;
      for (int64_t Length : Lengths) {
        Shape Piece = {3, 2, 9};
        Piece[Axis] = Length;
        Pieces.push_back(G.uniform(Piece));
      }
      G.output(G.concat(Pieces, Axis));
    }
    G.output(G.pad(G.uniform({3, 2, 9}), Axis, 2, 5, -1));
  }
  expectVariantsConform(G);
}

TEST(Shapes, ChainsCompose) {
  Graph G;
  Expr X = G.uniform({6, 35});
  G.output(G.transpose(G.reshape(G.transpose(X), {10, 21})));
  G.output(G.slice(G.reshape(G.slice(X, 1, 34, 35, -1), {15, 14}), 0, 1, 5, 3));
  G.output(G.reshape(G.broadcast(G.uniform({7, 1, 3}), {7, 10, 3}), {6, 35}));
  G.output(G.slice(G.concat({X, -X}, 1), 1, 60, 17, -3));
  G.output(
      G.transpose(G.concat({G.concat({X, -X}, 0), G.uniform({12, 2})}, 1)));
  expectVariantsConform(G);
}

/// Indices into \p Rows rows, of which some are just, or far, out of range.
Expr makeIndices(Graph &G, Sizes Shape, Type Element, int64_t Rows) {
  double Far = Element == G.I32 ? 0x1p31 - 1 : 0x1p32 + 1;
  return G.tabulate(Shape, Element, [&](int64_t I) -> double {
    if (I % 5 == 3)
      return I % 2 ? Far : -Far;
    return G.drawInteger(-1, Rows);
  });
}

/// The shapes of a table and of its indices.
const std::pair<Shape, Shape> Lookups[] = {
    {{1}, {9}},        {{11}, {3, 13}},     {{5, 19}, {}},
    {{7, 3, 5}, {23}}, {{65, 48}, {4, 67}}, {{1031, 3}, {17}}};

TEST(Shapes, GatherClampsItsIndices) {
  Graph G;
  for (Type Element : {G.I32, G.I64})
    for (const auto &[Table, Indices] : Lookups)
      G.output(G.make<GatherOp>(G.uniform(Table),
                                makeIndices(G, Indices, Element, Table[0])));
  expectVariantsConform(G);
}

TEST(Shapes, ScatterAddsRepeatedRowsAndZeroesTheRest) {
  Graph G;
  auto Add = [&](Type Element, Type Index, Sizes Table, Sizes Indices) {
    Shape Updates(Indices);
    llvm::append_range(Updates, Table.drop_front());
    G.output(G.make<ScatterAddOp>(RankedTensorType::get(Table, G.F32),
                                  G.coarse(Updates, Element),
                                  makeIndices(G, Indices, Index, Table[0])));
  };
  for (const auto &[Table, Indices] : Lookups)
    Add(G.F32, G.I32, Table, Indices);
  for (Type Element : G.floatTypes())
    Add(Element, G.I64, {3, 37}, {2003});
  expectVariantsConform(G);
}

TEST(Shapes, ScatterAddsHoweverSkewedItsIndicesAre) {
  Graph G;
  // Around a block of the sort, with several digits, and with many blocks.
  for (auto [Rows, Count] : {std::pair<int64_t, int64_t>(5, 65),
                             {511, 256},
                             {512, 257},
                             {70001, 700},
                             {29, 16700}}) {
    Expr Indices = G.tabulate({Count}, G.I32, [&](int64_t) {
      return G.chance(0.6) ? Rows / 2 : G.drawInteger(-1, Rows);
    });
    int64_t Columns = Rows * Count > 1 << 18 ? 1 : 12;
    G.output(G.make<ScatterAddOp>(RankedTensorType::get({Rows, Columns}, G.F32),
                                  G.coarse({Count, Columns}, G.BF16), Indices));
  }
  expectConforms(G);
}

TEST(Writes, ReadersSeeTheOldValue) {
  Graph G;
  // Large enough for threads to overtake one another.
  auto Fresh = [&] { return G.coarse({131, 131}, G.F32); };
  Expr A = Fresh(), B = Fresh(), C = Fresh();
  G.overwrite(A, B);
  G.overwrite(B, C);
  G.overwrite(C, A);
  G.output(A + B);
  for (auto Update : std::initializer_list<Expr (*)(Graph &, Expr)>{
           [](Graph &, Expr X) { return X; },
           [](Graph &, Expr X) { return X * X + 1.0; },
           [](Graph &G, Expr X) { return G.transpose(X); },
           [](Graph &G, Expr X) { return X + G.slice(X, 0, 130, 131, -1); },
           [](Graph &G, Expr X) { return X - G.slice(X, 0, 0, 1); },
           [](Graph &G, Expr X) { return X - G.reduceRows(Reduction::Sum, X); },
           [](Graph &G, Expr X) { return X + G.reduce(Reduction::Sum, X, 0); },
           [](Graph &G, Expr X) { return G.matmul(X, X) + X; }}) {
    Expr X = Fresh();
    G.overwrite(X, Update(G, X));
    G.output(G.reduce(Reduction::Max, X, 0));
  }
  expectConformsFusedOrNot(G);
}

TEST(Writes, OneValueReachesManyGlobals) {
  Graph G;
  Expr X = G.coarse({3, 19}, G.F32), Y = X * 2.0;
  G.overwrite(X, Y);
  for (Expr V : {X, X, Y, Y, G.reshape(Y, {57}), G.slice(Y, 0, 1, 2)})
    G.output(V);
  expectConformsFusedOrNot(G);
}

TEST(Writes, AFalseGuardKeepsTheOldValue) {
  Graph G;
  for (int64_t Holds : {0, 1}) {
    Expr Guard = G.scalar(Holds, G.Bool);
    for (Type Element : G.allTypes()) {
      Expr X = G.coarse({37}, Element), Y = G.coarse({37}, Element);
      G.overwrite(X, Y, Exact, Guard);
      G.overwrite(Y, X, Exact, Guard);
    }
    Expr X = G.uniform({37});
    G.overwrite(X, X * static_cast<double>(NAN), Exact, Guard);
    // The guard's own global changes in the same entry.
    G.overwrite(Guard, apply<NotOp>(Guard), Exact, Guard);
  }
  expectConformsFusedOrNot(G);
}

} // namespace
