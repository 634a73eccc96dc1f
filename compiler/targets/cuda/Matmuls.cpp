/// \file
/// 16-bit matmuls on tensor cores, for operands that are not in memory as
/// matrices, such as a convolution's patches or the rows of a group. A block
/// owns a tile of the result, and sweeps the depth through two buffers: one
/// fills while the other is read.

#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/BlockProduct.h"
#include "compiler/targets/cuda/Chips.h"
#include "compiler/targets/cuda/Fragments.h"
#include "compiler/targets/cuda/Passes.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::cuda;

namespace ingot {

#define GEN_PASS_DEF_CUDAMATMULSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("cuda-matmuls");

static constexpr int64_t TileDepth = 32, FloatBytes = 4;
/// The rows of each warp's sums that pass through shared memory at once.
static constexpr int64_t BandRows = 8;

static int64_t countTileBytes(const Side &Operand) {
  return Operand.DepthIsLast ? Operand.Piece * Tile::pitchFor(TileDepth)
                             : TileDepth * Tile::pitchFor(Operand.Piece);
}

static Tile tileAt(const Side &Operand, SharedAddress Start) {
  return Operand.DepthIsLast ? Tile{Start, Operand.Piece, TileDepth}
                             : Tile{Start, TileDepth, Operand.Piece};
}

namespace {

/// Writes the code of a block that has a tile.
class TiledMatmul {
public:
  explicit TiledMatmul(BlockProduct &Block)
      : Block(Block), Indices(Block.Indices), C(Block.C), Lhs(Block.Lhs),
        Rhs(Block.Rhs), Lane(Block.Lane),
        Lanes(Lane, Lhs.Piece / BlockWarps, elementOf(Block.All.Lhs)) {}

  void emit();

private:
  int64_t bufferBytes() const {
    return countTileBytes(Lhs) + countTileBytes(Rhs);
  }
  /// Padded, so that the four rows that half a warp stores are in different
  /// banks.
  int64_t bandPitch() const { return (Rhs.Piece + ChunkColumns) * FloatBytes; }

  void fetch(const Side &Operand, SharedAddress To, Reg Step);
  Fragment multiply(SharedAddress Shared);
  void storeBand(SharedAddress Shared, int64_t Band);

  BlockProduct &Block;
  IndexTable &Indices;
  Code &C;
  const Side &Lhs, &Rhs;
  Reg Lane;
  Warp Lanes;
};

} // namespace

/// The piece that wastes least, where starting one costs as much as 32 columns.
static int64_t planColumns(const Products &All) {
  constexpr std::array<int64_t, 5> Pieces{16, 32, 64, 96, 128};
  return std::ranges::min(Pieces, {}, [&](int64_t Each) {
    return llvm::divideCeilSigned(All.N, Each) * (Each + 32);
  });
}

/// Tall pieces read the other operand half as often, if enough blocks are left
/// to fill a large chip twice.
static int64_t planRows(const Products &All) {
  constexpr int64_t Short = 64, Tall = 128, EnoughBlocks = 256;
  int64_t Rows = All.By == Products::Grouped::Rows ? All.M / All.Count : All.M;
  int64_t Blocks = All.Count * (Rows / Tall) *
                   llvm::divideCeilSigned(All.N, planColumns(All));
  return Blocks >= EnoughBlocks ? Tall : Short;
}

void TiledMatmul::fetch(const Side &Operand, SharedAddress To, Reg Step) {
  Index Top =
      Indices.variable(Step, llvm::divideCeilSigned(Block.All.K, TileDepth)) *
      TileDepth;
  tileAt(Operand, To)
      .forChunks(Indices, Lane, [&](SharedAddress At, Index Along, Index Down) {
        if (!Operand.DepthIsLast)
          std::swap(Along, Down);
        copyChunk(Block.emitFactor(Operand, Operand.First + Along, Top + Down),
                  elementOf(Block.All.Lhs), At);
      });
}

Fragment TiledMatmul::multiply(SharedAddress Shared) {
  auto BufferOf = [&](Reg Step) {
    return Shared + (resize(Step, C.getI32Type()) & 1) * bufferBytes();
  };
  auto Fetch = [&](Reg Step) {
    fetch(Lhs, BufferOf(Step), Step);
    fetch(Rhs, BufferOf(Step) + countTileBytes(Lhs), Step);
  };
  Fragment Sums = Lanes.zeros(Rhs.Piece);
  Reg Steps = Block.All.countSteps(Block.Matrix, TileDepth);
  Fetch(C.index(0));
  loopCarrying({&Sums}, C.index(0), Steps, 1, [&](Reg Step) {
    // After this one barrier the tiles are whole, and the other buffer is free.
    finishCopies(C);
    synchronize(C);
    C.when(compare(Step + 1, Predicate::Lt, Steps), [&] { Fetch(Step + 1); });
    Fragment Pairs =
        Lanes.loadPairs(tileAt(Lhs, BufferOf(Step)), !Lhs.DepthIsLast);
    Tile Right = tileAt(Rhs, BufferOf(Step) + countTileBytes(Lhs));
    if (Rhs.DepthIsLast)
      Lanes.multiplyAddTransposed(Pairs, Right, Sums);
    else
      Lanes.multiplyAdd(Pairs, Right, Sums);
  });
  return Sums;
}

/// Runs the routine's epilogue on the sums that wait in \p Shared.
void TiledMatmul::storeBand(SharedAddress Shared, int64_t Band) {
  int64_t Width = std::gcd(Rhs.Length, ChunkColumns);
  int64_t Across = Rhs.Piece / Width, Count = BlockWarps * BandRows * Across;
  C.loop(resize(Lane, C.getI64Type()), Count, BlockLanes, [&](Reg Number) {
    auto [Staged, Vector] =
        Indices.divide(Indices.variable(Number, Count), Across);
    auto [Owner, Within] = Indices.divide(Staged, BandRows);
    SharedAddress From =
        Shared +
        Indices.compute(Staged * bandPitch() + Vector * (Width * FloatBytes),
                        C.getI32Type());
    Block.store(Owner * (Lhs.Piece / BlockWarps) + Within + Band * BandRows,
                Vector * Width, From.load(Code::typeOf(C.getF32Type(), Width)));
  });
}

/// The way through shared memory turns pairs of sums into whole vectors.
void TiledMatmul::emit() {
  SharedAddress Shared = SharedAddress::allocate(
      C, Block.Func,
      std::max(2 * bufferBytes(), BlockWarps * BandRows * bandPitch()));
  Fragment Sums = multiply(Shared);
  SharedAddress Own =
      Shared + (Lane / 4 * bandPitch() + Lanes.firstColumn() * FloatBytes);
  for (int64_t Band : llvm::seq(Sums.Rows)) {
    synchronize(C);
    for (int64_t Column = 0; Column < Sums.columns(); Column += 2)
      (Own + Fragment::offsetOf(Column) * FloatBytes)
          .store(C.make<vector::FromElementsOp>(
              Code::typeOf(C.getF32Type(), 2),
              ValueRange{Sums.at(Band, Column), Sums.at(Band, Column + 1)}));
    synchronize(C);
    storeBand(Shared, Band);
  }
}

static void emitKernel(RoutineOp Routine, unsigned Chip) {
  Code C(Routine.getLoc(), Routine.getOperation());
  kernel::FuncOp Func = beginKernel(C, Routine, BlockLanes);
  Emitter Elements(C, Routine, Func.getCode().getArguments());
  Elements.indices().preferNarrow();
  BlockProduct Block(Elements, Func, Routine);
  if (isHalf(elementOf(Block.All.Lhs)) && Chip >= FirstWithTiles)
    Block.run(planRows(Block.All), planColumns(Block.All),
              [&] { TiledMatmul(Block).emit(); });
  else
    multiplyWithFmas(Block);
  Routine.erase();
}

namespace {
struct CudaMatmuls : impl::CudaMatmulsPassBase<CudaMatmuls> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &Registry) const override {
    CudaMatmulsPassBase::getDependentDialects(Registry);
    cuda::addIntrinsicDialects(Registry);
  }

  void runOnOperation() override {
    auto Routines = llvm::filter_to_vector(
        getOperation().getOps<RoutineOp>(), [](RoutineOp Routine) {
          return Routine.getSkeleton() == Skeleton::Matmul;
        });
    for (RoutineOp Routine : Routines)
      emitKernel(Routine, Chip);
    Remark.count(getOperation(), "kernels", std::ssize(Routines));
  }
};
} // namespace

} // namespace ingot
