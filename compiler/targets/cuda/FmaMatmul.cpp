/// \file
/// A matmul of fused multiply-adds, for the grouped ones that tensor cores do
/// not take. No library has those with sizes that only the device knows.

#include "compiler/targets/cuda/BlockProduct.h"
#include "compiler/targets/cuda/Fragments.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace ingot::cuda {

static constexpr int64_t Piece = 64, Depth = 16, FloatBytes = 4;
/// A lane's sums, and the floats that it reads from shared memory at once.
static constexpr int64_t LaneRows = 8, Width = 4;
/// In floats. The gap spreads the lanes that fill one place over the banks.
static constexpr int64_t Pitch = Piece + Width;

/// Fills a tile of terms by places. Adjacent lanes take what is adjacent in
/// memory.
static void fetch(BlockProduct &Block, const Side &Operand, SharedAddress To,
                  Reg Step) {
  IndexTable &Indices = Block.Indices;
  Index Top =
      Indices.variable(Step, llvm::divideCeilSigned(Block.All.K, Depth)) *
      Depth;
  for (int64_t First = 0; First < Piece * Depth; First += BlockLanes) {
    auto [Down, Along] =
        Indices.divide(Indices.variable(Block.Lane, BlockLanes) + First,
                       Operand.DepthIsLast ? Depth : Piece);
    if (Operand.DepthIsLast)
      std::swap(Down, Along);
    (To +
     Indices.compute((Down * Pitch + Along) * FloatBytes, Block.C.getI32Type()))
        .store(Block.emitFactor(Operand, Operand.First + Along, Top + Down));
  }
}

static Regs loadRun(Code &C, SharedAddress From, int64_t Count) {
  Regs Run;
  for (int64_t First = 0; First < Count; First += Width) {
    Reg Vector =
        (From + First * FloatBytes).load(Code::typeOf(C.getF32Type(), Width));
    for (int64_t Place : llvm::seq(Width))
      Run.push_back(extract(Vector, Place, 1));
  }
  return Run;
}

void multiplyWithFmas(BlockProduct &Block) {
  Code &C = Block.C;
  constexpr int64_t TileBytes = Depth * Pitch * FloatBytes;
  SharedAddress Left = SharedAddress::allocate(C, Block.Func, 2 * TileBytes),
                Right = Left + TileBytes;
  Block.run(Piece, Piece, [&] {
    auto [Down, Across] = Block.Indices.divide(
        Block.Indices.variable(Block.Lane, BlockLanes), Piece / Width);
    Index Top = Down * LaneRows, First = Across * Width;
    auto Locate = [&](SharedAddress Tile, const Index &Term,
                      const Index &Place) {
      return Tile + Block.Indices.compute((Term * Pitch + Place) * FloatBytes,
                                          C.getI32Type());
    };
    Fragment Sums(LaneRows, Regs(LaneRows * Width, C.real(0)));
    loopCarrying(
        {&Sums}, C.index(0), Block.All.countSteps(Block.Matrix, Depth), 1,
        [&](Reg Step) {
          synchronize(C);
          fetch(Block, Block.Lhs, Left, Step);
          fetch(Block, Block.Rhs, Right, Step);
          synchronize(C);
          loopCarrying(
              {&Sums}, C.index(0), C.index(Depth), 1, [&](Reg Counter) {
                Index Term = Block.Indices.variable(Counter, Depth);
                Regs Rows = loadRun(C, Locate(Left, Term, Top), LaneRows);
                Regs Columns = loadRun(C, Locate(Right, Term, First), Width);
                Sums.update([&](Reg Sum, int64_t Row, int64_t Column) {
                  return fusedMultiplyAdd(Rows[Row], Columns[Column], Sum);
                });
              });
        });

    int64_t Stored = std::gcd(Block.All.N, Width);
    for (int64_t Row : llvm::seq(LaneRows)) {
      auto Own = llvm::to_vector_of<Value>(
          ArrayRef(Sums.Values).slice(Row * Width, Width));
      Reg Vector = C.make<vector::FromElementsOp>(
          Code::typeOf(C.getF32Type(), Width), Own);
      for (int64_t Column = 0; Column < Width; Column += Stored)
        Block.store(Top + Row, First + Column, extract(Vector, Column, Stored));
    }
  });
}

} // namespace ingot::cuda
