/// \file
/// 16-bit matmuls on tensor cores, for operands that are not in memory as
/// matrices, such as a convolution's patches. A block owns a tile of the
/// result, and sweeps the depth through two buffers: one fills while the other
/// is read.

#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/Emitter.h"
#include "compiler/codegen/Guard.h"
#include "compiler/support/Remarks.h"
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

namespace {
/// An operand, with its axis that is not the depth: the result's rows or its
/// columns.
struct Side {
  int64_t pieces() const { return llvm::divideCeilSigned(Length, Piece); }
  int64_t tileBytes() const {
    return DepthIsLast ? Piece * Tile::pitchFor(TileDepth)
                       : TileDepth * Tile::pitchFor(Piece);
  }
  Tile tileAt(SharedAddress Start) const {
    return DepthIsLast ? Tile{Start, Piece, TileDepth}
                       : Tile{Start, TileDepth, Piece};
  }

  Value Tensor;
  /// The axis, a block's piece of it, and the strides along it and the depth.
  int64_t Length, Piece, Stride, DepthStride;
  /// Where this block's piece starts.
  Index First = {};
  bool DepthIsLast = true;
};

class TiledMatmul {
public:
  TiledMatmul(Emitter &Elements, kernel::FuncOp Func, MatmulOp Op);

  void emit(ArrayRef<Value> Results);

private:
  int64_t steps() const { return llvm::divideCeilSigned(Depth, TileDepth); }
  int64_t bufferBytes() const { return Lhs.tileBytes() + Rhs.tileBytes(); }
  /// Padded, so that the four rows that half a warp stores are in different
  /// banks.
  int64_t bandPitch() const { return (Rhs.Piece + ChunkColumns) * FloatBytes; }

  void chooseOrder(Side &Operand);
  void fetch(const Side &Operand, SharedAddress To, Reg Step);
  Fragment multiply(SharedAddress Shared);
  void storeBand(SharedAddress Shared, int64_t Band, ArrayRef<Value> Results);

  Emitter &Elements;
  IndexTable &Indices;
  Code &C;
  kernel::FuncOp Func;
  MatmulOp Op;
  int64_t Matrices, Depth;
  Side Lhs, Rhs;
  Reg Lane;
  Warp Lanes;
  Index Matrix;
};
} // namespace

/// The piece that wastes least, where starting one costs as much as 32 columns.
static Side planColumns(MatmulOp Op) {
  constexpr std::array<int64_t, 5> Pieces{16, 32, 64, 96, 128};
  int64_t Length = shapeOf(Op).back();
  int64_t Piece = std::ranges::min(Pieces, {}, [&](int64_t Each) {
    return llvm::divideCeilSigned(Length, Each) * (Each + 32);
  });
  return {Op.getRhs(), Length, Piece, 1, Length};
}

/// Tall pieces read the other operand half as often, if enough blocks are left
/// to fill a large chip twice.
static Side planRows(MatmulOp Op) {
  constexpr int64_t Short = 64, Tall = 128, EnoughBlocks = 256;
  int64_t Length = shapeOf(Op).drop_back().back();
  int64_t Blocks = countOf(shapeOf(Op).drop_back(2)) * (Length / Tall) *
                   planColumns(Op).pieces();
  return {Op.getLhs(), Length, Blocks >= EnoughBlocks ? Tall : Short,
          shapeOf(Op.getLhs()).back(), 1};
}

TiledMatmul::TiledMatmul(Emitter &Elements, kernel::FuncOp Func, MatmulOp Op)
    : Elements(Elements), Indices(Elements.indices()), C(Elements.code()),
      Func(Func), Op(Op), Matrices(countOf(shapeOf(Op).drop_back(2))),
      Depth(shapeOf(Op.getLhs()).back()), Lhs(planRows(Op)),
      Rhs(planColumns(Op)),
      Lane(resize(C.make<kernel::LaneIdOp>(), C.getI32Type())),
      Lanes(Lane, Lhs.Piece / BlockWarps, elementOf(Op.getLhs())) {
  Func.setGroups(Matrices * Lhs.pieces() * Rhs.pieces());
  Matrix = Indices.variable(C.make<kernel::GroupIdOp>(),
                            Func.getGroupsAttr().getInt());
  for (Side *Operand : {&Rhs, &Lhs}) {
    auto [Outer, Own] = Indices.divide(Matrix, Operand->pieces());
    Operand->First = Own * Operand->Piece;
    Matrix = Outer;
  }
  chooseOrder(Lhs);
  chooseOrder(Rhs);
}

/// An element of \p Operand's matrix, or 0 beyond its edges.
static Reg emitPadded(Emitter &Elements, const Side &Operand,
                      const Index &Matrix, const Index &Along,
                      const Index &Down, int64_t Depth) {
  Guard Exists(Elements.indices());
  Index At = Exists.within(Along, Operand.Length) * Operand.Stride;
  At = At + Exists.within(Down, Depth) * Operand.DepthStride;
  return Exists.apply(
      Elements.emitWide(Operand.Tensor, Matrix * (Operand.Length * Depth) + At),
      0);
}

/// Chunks run along the axis whose elements are cheaper to come by.
void TiledMatmul::chooseOrder(Side &Operand) {
  auto Estimate = [&](bool DepthIsLast) {
    return Elements.estimate([&] {
      auto Place = [&](int64_t Length, int64_t Width) {
        return Indices.variable(Lane, llvm::divideCeilSigned(Length, Width)) *
                   Width +
               Indices.ramp(Width);
      };
      Index Along = Place(Operand.Length, DepthIsLast ? 1 : ChunkColumns);
      emitPadded(Elements, Operand, Matrix, Along,
                 Place(Depth, DepthIsLast ? ChunkColumns : 1), Depth);
    });
  };
  Operand.DepthIsLast = Estimate(true) <= Estimate(false);
}

void TiledMatmul::fetch(const Side &Operand, SharedAddress To, Reg Step) {
  Index Top = Indices.variable(Step, steps()) * TileDepth;
  Operand.tileAt(To).forChunks(
      Indices, Lane, [&](SharedAddress At, Index Along, Index Down) {
        if (!Operand.DepthIsLast)
          std::swap(Along, Down);
        copyChunk(emitPadded(Elements, Operand, Matrix, Operand.First + Along,
                             Top + Down, Depth),
                  elementOf(Operand.Tensor), At);
      });
}

Fragment TiledMatmul::multiply(SharedAddress Shared) {
  auto BufferOf = [&](Reg Step) {
    return Shared + (resize(Step, C.getI32Type()) & 1) * bufferBytes();
  };
  auto Fetch = [&](Reg Step) {
    fetch(Lhs, BufferOf(Step), Step);
    fetch(Rhs, BufferOf(Step) + Lhs.tileBytes(), Step);
  };
  Fragment Sums = Lanes.zeros(Rhs.Piece);
  Fetch(C.index(0));
  loopCarrying({&Sums}, C.index(0), C.index(steps()), 1, [&](Reg Step) {
    // After this one barrier the tiles are whole, and the other buffer is free.
    finishCopies(C);
    synchronize(C);
    C.when(compare(Step + 1, Predicate::Lt, steps()), [&] { Fetch(Step + 1); });
    Fragment Pairs =
        Lanes.loadPairs(Lhs.tileAt(BufferOf(Step)), !Lhs.DepthIsLast);
    Tile Right = Rhs.tileAt(BufferOf(Step) + Lhs.tileBytes());
    if (Rhs.DepthIsLast)
      Lanes.multiplyAddTransposed(Pairs, Right, Sums);
    else
      Lanes.multiplyAdd(Pairs, Right, Sums);
  });
  return Sums;
}

/// Runs the routine's epilogue on the sums that wait in \p Shared.
void TiledMatmul::storeBand(SharedAddress Shared, int64_t Band,
                            ArrayRef<Value> Results) {
  int64_t Width = std::gcd(Rhs.Length, ChunkColumns);
  int64_t Across = Rhs.Piece / Width, Count = BlockWarps * BandRows * Across;
  C.loop(resize(Lane, C.getI64Type()), Count, BlockLanes, [&](Reg Number) {
    auto [Staged, Vector] =
        Indices.divide(Indices.variable(Number, Count), Across);
    auto [Owner, Within] = Indices.divide(Staged, BandRows);
    Index Row =
        Lhs.First + Owner * (Lhs.Piece / BlockWarps) + Within + Band * BandRows;
    Index Column = Rhs.First + Vector * Width;
    SharedAddress From =
        Shared +
        Indices.compute(Staged * bandPitch() + Vector * (Width * FloatBytes),
                        C.getI32Type());
    Index At = (Matrix * Lhs.Length + Row) * Rhs.Length + Column;
    auto Store = [&] {
      Elements.bind(Op, From.load(Code::typeOf(C.getF32Type(), Width)));
      Elements.computeAndStore(Results, At + Indices.ramp(Width));
    };
    Indices.whenBelow(Row, Lhs.Length,
                      [&] { Indices.whenBelow(Column, Rhs.Length, Store); });
  });
}

/// The way through shared memory turns pairs of sums into whole vectors.
void TiledMatmul::emit(ArrayRef<Value> Results) {
  SharedAddress Shared = SharedAddress::allocate(
      C, Func,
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
    storeBand(Shared, Band, Results);
  }
}

static LogicalResult emitKernel(RoutineOp Routine) {
  MatmulOp Op = *Routine.getOps<MatmulOp>().begin();
  if (Type Half = elementOf(Op.getLhs());
      !isHalf(Half) || elementOf(Op.getRhs()) != Half)
    return Op.emitOpError("has a kernel only for operands of one 16-bit type");
  Code C(Routine.getLoc(), Routine.getOperation());
  kernel::FuncOp Func = beginKernel(C, Routine, BlockLanes);
  Emitter Elements(C, Routine, Func.getCode().getArguments());
  Elements.indices().preferNarrow();
  TiledMatmul(Elements, Func, Op)
      .emit(llvm::to_vector_of<Value>(Routine.getYielded()));
  Routine.erase();
  return success();
}

namespace {
struct CudaMatmuls : impl::CudaMatmulsPassBase<CudaMatmuls> {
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
      if (failed(emitKernel(Routine)))
        return signalPassFailure();
    Remark.count(getOperation(), "kernels", std::ssize(Routines));
  }
};
} // namespace

} // namespace ingot
