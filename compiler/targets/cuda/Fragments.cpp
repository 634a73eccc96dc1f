#include "compiler/targets/cuda/Fragments.h"

using namespace mlir;

namespace ingot::cuda {

/// The side of the squares that ldmatrix reads. An mma works on two by two.
static constexpr int64_t Side = 8;

void Fragment::update(function_ref<Reg(Reg, int64_t, int64_t)> Change) {
  for (int64_t Row : llvm::seq(Rows))
    for (int64_t Column : llvm::seq(columns()))
      at(Row, Column) = Change(at(Row, Column), Row, Column);
}

void loopCarrying(ArrayRef<Fragment *> State, Reg Begin, Reg End, int64_t Step,
                  function_ref<void(Reg)> Body) {
  auto Gather = [&] {
    Regs All;
    for (Fragment *Each : State)
      All.append(Each->Values);
    return All;
  };
  auto Scatter = [&](const Regs &All) {
    const Reg *Next = All.begin();
    for (Fragment *Each : State)
      for (Reg &Element : Each->Values)
        Element = *Next++;
  };
  Scatter(Begin.code().loop(Begin, End, Step, Gather(),
                            [&](Reg Number, const Regs &All) {
                              Scatter(All);
                              Body(Number);
                              return Gather();
                            }));
}

Warp::Warp(Reg Lane, int64_t Rows, Type Half)
    : C(Lane.code()), Lane(Lane % WarpLanes), Top(Lane / WarpLanes * Rows),
      Rows(Rows), Half(Half) {}

Fragment Warp::zeros(int64_t Columns) const {
  return {Rows / Side, Regs(Rows * Columns / WarpLanes, C.real(0))};
}

Fragment Warp::roundToPairs(const Fragment &Floats) const {
  Regs Pairs;
  for (size_t Next = 0; Next < Floats.Values.size(); Next += 2)
    Pairs.push_back(
        roundToPair(Floats.Values[Next], Floats.Values[Next + 1], Half));
  return {Floats.Rows, Pairs};
}

/// The two by two squares from \p Row and \p Chunk on, in the order that \p
/// First begins. Those beyond the last chunk are zeros.
Regs Warp::loadSquares(const Tile &From, SharedAddress Start, int64_t Row,
                       int64_t Chunk, Order First, bool Transposed) const {
  auto Load = [&](Reg Down, Reg Across, int64_t Count) {
    return (Start + (Down * From.pitch() + Across * ChunkBytes) +
            (Row * From.pitch() + Chunk * ChunkBytes))
        .loadMatrices(Count, Transposed);
  };
  Reg Zero = resize(C.index(0), C.getI32Type());
  if (Chunk + 1 == From.chunks()) {
    Regs Left = Load(Lane % (2 * Side), Zero, 2);
    return First == Order::Down ? Regs{Left[0], Left[1], Zero, Zero}
                                : Regs{Left[0], Zero, Left[1], Zero};
  }
  if (First == Order::Down)
    return Load(Lane % (2 * Side), Lane / (2 * Side), 4);
  return Load(Lane / (2 * Side) * Side + Lane % Side, Lane / Side % 2, 4);
}

Fragment Warp::loadPairs(const Tile &From, bool Transposed) const {
  int64_t Chunks = Transposed ? From.Rows / Side : From.chunks();
  Fragment Pairs(Rows / Side, Regs(Rows / Side * Chunks));
  SharedAddress Own =
      From.Start + Top * (Transposed ? nn::bytesOf(Half) : From.pitch());
  for (int64_t Row = 0; Row < Pairs.Rows; Row += 2) {
    for (int64_t Chunk = 0; Chunk < Chunks; Chunk += 2) {
      Regs Squares =
          Transposed
              ? loadSquares(From, Own, Chunk * Side, Row, Order::Across, true)
              : loadSquares(From, Own, Row * Side, Chunk, Order::Down, false);
      for (int64_t Square : llvm::seq(4))
        if (Chunk + Square / 2 < Chunks)
          Pairs.at(Row + Square % 2, Chunk + Square / 2) = Squares[Square];
    }
  }
  return Pairs;
}

void Warp::storePairs(const Fragment &Pairs, const Tile &To) const {
  SharedAddress Own =
      To.Start + (firstRow() * To.pitch() + firstColumn() * nn::bytesOf(Half));
  for (int64_t Row : llvm::seq(Pairs.Rows))
    for (int64_t Chunk : llvm::seq(Pairs.columns()))
      (Own + (Row * Side * To.pitch() + Chunk * ChunkBytes))
          .store(Pairs.at(Row, Chunk));
}

/// Adds, to one column of squares of \p Sums, the two chunks of \p Pairs from
/// \p Chunk on times the two squares \p Rhs.
void Warp::accumulate(const Fragment &Pairs, int64_t Chunk, const Regs &Rhs,
                      Fragment &Sums, int64_t Square) const {
  auto Lhs = [&](int64_t Row, int64_t Column) {
    return Column < Pairs.columns() ? Pairs.at(Row, Column)
                                    : resize(C.index(0), C.getI32Type());
  };
  for (int64_t Row = 0; Row < Sums.Rows; Row += 2) {
    auto Sum = [&](int64_t Number) -> Reg & {
      return Sums.at(Row + Number / 2, 2 * Square + Number % 2);
    };
    Regs Next =
        multiplyFragments({Lhs(Row, Chunk), Lhs(Row + 1, Chunk),
                           Lhs(Row, Chunk + 1), Lhs(Row + 1, Chunk + 1)},
                          Rhs, {Sum(0), Sum(1), Sum(2), Sum(3)}, Half);
    for (int64_t Number : llvm::seq(4))
      Sum(Number) = Next[Number];
  }
}

Fragment Warp::multiplyTransposed(const Fragment &Pairs,
                                  const Tile &Rhs) const {
  Fragment Sums = zeros(Rhs.Rows);
  multiplyAddTransposed(Pairs, Rhs, Sums);
  return Sums;
}

void Warp::multiplyAddTransposed(const Fragment &Pairs, const Tile &Rhs,
                                 Fragment &Sums) const {
  for (int64_t Chunk = 0; Chunk < Rhs.chunks(); Chunk += 2) {
    for (int64_t Row = 0; Row < Rhs.Rows; Row += 2 * Side) {
      Regs Squares = loadSquares(Rhs, Rhs.Start, Row, Chunk, Order::Across,
                                 /*Transposed=*/false);
      accumulate(Pairs, Chunk, {Squares[0], Squares[1]}, Sums, Row / Side);
      accumulate(Pairs, Chunk, {Squares[2], Squares[3]}, Sums, Row / Side + 1);
    }
  }
}

void Warp::multiplyAdd(const Fragment &Pairs, const Tile &Rhs,
                       Fragment &Sums) const {
  for (int64_t Row = 0; Row < Rhs.Rows; Row += 2 * Side) {
    for (int64_t Chunk = 0; Chunk < Rhs.chunks(); Chunk += 2) {
      Regs Squares = loadSquares(Rhs, Rhs.Start, Row, Chunk, Order::Down,
                                 /*Transposed=*/true);
      accumulate(Pairs, Row / Side, {Squares[0], Squares[1]}, Sums, Chunk);
      if (Chunk + 1 < Rhs.chunks())
        accumulate(Pairs, Row / Side, {Squares[2], Squares[3]}, Sums,
                   Chunk + 1);
    }
  }
}

Reg Warp::combineRow(Reg X, function_ref<Reg(Reg, Reg)> Combine) {
  X = Combine(X, exchange(X, 1));
  return Combine(X, exchange(X, 2));
}

} // namespace ingot::cuda
