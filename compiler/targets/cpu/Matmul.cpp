/// \file
/// The matmul.
///
/// The result is cut into blocks, and a block's rows into bands. A group is one
/// band of one block, so any number of threads can share the work evenly, and a
/// worker packs the right operand once for all of a block's bands that it has.
/// The order in which an element is summed depends only on the depth.
///
/// Between two register tiles comes a little of the work that waits for memory,
/// so that the processor overlaps it with theirs: the epilogue of the tile
/// before, and prefetches for the blocks that come next.

#include "compiler/analysis/Views.h"
#include "compiler/codegen/Arithmetic.h"
#include "compiler/targets/cpu/BlockSizes.h"
#include "compiler/targets/cpu/Operand.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cpu {

using Grouped = Products::Grouped;

/// Smaller tensors are likely to be in the cache already.
static constexpr int64_t LeastPrefetched = 1 << 16;

/// The multiple of \p Step, about \p Most at most, that cuts \p Total most
/// evenly.
static int64_t chooseBlock(int64_t Total, int64_t Most, int64_t Step) {
  int64_t Blocks = Span::count(Most, Total);
  return Span::count(Step * Blocks, Total) * Step;
}

/// Whole tiles and whole vectors, unless two threads could not share the few
/// such bands of \p Rows as evenly as shorter ones.
static int64_t chooseBand(int64_t Rows, const TileShape &Tile) {
  constexpr int64_t Short = 16;
  int64_t Usual = std::lcm(Tile.Rows, Tile.Width);
  auto LargerHalf = [&](int64_t Band) {
    return std::min(Rows, Span::count(2 * Band, Rows) * Band);
  };
  return Rows <= 4 * Short && LargerHalf(Short) < LargerHalf(Usual) ? Short
                                                                    : Usual;
}

/// Whether tiles may as well read a left operand where it lies, for a result of
/// so many columns. A transposed one takes a cache line for each few numbers.
static bool servesAsLeft(const Layout &Strides, int64_t Columns) {
  return Strides.Column == 1 || Columns <= 64;
}

namespace {

class MatmulWriter {
public:
  MatmulWriter(BlockWriter &Out, RoutineOp Routine);
  void write();

private:
  /// Where in the result a block lies.
  struct Block {
    Index Batch;
    Span Columns;
    /// The number of its first band.
    Reg Top;
  };

  Block findBlock(Reg Number);
  /// With \p Top, the block starts at that band.
  void writeBlock(Reg Number, Reg FirstBand, Reg EndBand, Reg Top = {});
  void forTiles(const Span &Rows, const Span &Columns,
                function_ref<void(const Span &, const Span &, Reg)> Visit);
  Reg countTilesAcross(const Span &Columns) const {
    return (Columns.Size.Actual + (Out.Tile.columns() - 1)) /
           Out.Tile.columns();
  }
  void prefetchEpilogue(const Patch &Tile);
  void writeEpilogue(const Matrix &Sums, const Patch &Tile);
  void writeGroups(int64_t Bands);

  BlockWriter &Out;
  Code &C;
  Products All;
  Value Op;
  Operand Lhs, Rhs;
  SmallVector<Value> Results;
  int64_t M, N, K, Batches;
  /// The rows that take each panel of the right operand together.
  int64_t BandRows, StripRows;
  int64_t BlockRows, BlockColumns, BlockDepth, Blocks, Passes;
  bool PacksLhs, PacksRhs;
  /// A result whose memory can hold the sums until its epilogue, or null.
  Value Holder;
};

} // namespace

MatmulWriter::MatmulWriter(BlockWriter &Out, RoutineOp Routine)
    : Out(Out), C(Out.C), All(Out.Elements, Routine), Op(All.Result),
      Lhs(Out, All, /*IsLeft=*/true), Rhs(Out, All, /*IsLeft=*/false),
      Results(llvm::to_vector(Routine.getYielded())), M(All.M), N(All.N),
      K(All.K), Batches(All.Count), BandRows(chooseBand(M, Out.Tile)),
      StripRows(BandRows % Out.Tile.Rows == 0 ? Out.Tile.Rows : BandRows) {
  // A group may end anywhere, so its last band and its last vector are filled.
  bool GroupsRows = All.By == Grouped::Rows;
  if (GroupsRows)
    M = Span::count(BandRows, M) * BandRows;
  if (All.By == Grouped::Depth)
    K = Span::count(Out.Tile.Width, K) * Out.Tile.Width;
  bool WholeVectors = N % Out.Tile.Width == 0;
  BlockDepth = chooseBlock(K, MostDepth, 2 * Out.Tile.Width);
  Passes = Span::count(BlockDepth, K);
  for (auto [Number, Result] : llvm::enumerate(Results))
    if (!GroupsRows && WholeVectors && elementOf(Result).isF32() &&
        !Routine.getOverwritten(Number) &&
        (Passes > 1 || View::dense(Result).Base == Op))
      Holder = Result;
  BlockSize Most = Holder || Passes == 1 ? WideBlock
                   : GroupsRows          ? GroupBlock
                                         : BlockWithSums;
  BlockColumns = chooseBlock(N, Most.Columns, Out.Tile.columns());
  BlockRows = chooseBlock(M, Most.Rows, BandRows);
  Blocks = Batches * Span::count(BlockRows, M) * Span::count(BlockColumns, N);
  PacksLhs = !Lhs.strides() || !servesAsLeft(*Lhs.strides(), N);
  PacksRhs = !Rhs.strides() || !WholeVectors || Rhs.strides()->Column != 1 ||
             !servesAsRight(Rhs.strides()->Row, GroupsRows ? M / Batches : M);
}

MatmulWriter::Block MatmulWriter::findBlock(Reg Number) {
  int64_t Across = Span::count(BlockColumns, N),
          Down = Span::count(BlockRows, M);
  return {Out.Elements.indices().variable(Number / (Across * Down), Batches),
          Span(Number % Across, BlockColumns, N),
          Number / Across % Down * (BlockRows / BandRows)};
}

/// A few rows on the left stay in the first cache while the right streams by.
void MatmulWriter::forTiles(
    const Span &Rows, const Span &Columns,
    function_ref<void(const Span &, const Span &, Reg)> Visit) {
  int64_t Height = StripRows, Width = Out.Tile.columns();
  Reg Across = countTilesAcross(Columns);
  C.loop(C.index(0), (Rows.Size.Actual + (Height - 1)) / Height, 1,
         [&](Reg Row) {
           Span Strip(Rows.Begin / Height + Row, Height, M);
           C.loop(C.index(0), Across, 1, [&](Reg Column) {
             Visit(Strip, Span(Columns.Begin / Width + Column, Width, N),
                   Row * Across + Column);
           });
         });
}

void MatmulWriter::prefetchEpilogue(const Patch &Tile) {
  Out.forEach(Tile.Rows, [&](const Place &Row) {
    Out.forLines(Tile.Columns, [&](const Index &Column) {
      Out.Elements.prefetch(
          Results, All.locateResult(Tile.Batch, Row.Global, Column), Op);
    });
  });
}

void MatmulWriter::writeEpilogue(const Matrix &Sums, const Patch &Tile) {
  Type Element = elementOf(Op);
  Out.forEach(Tile.Rows, [&](const Place &Row) {
    All.whenHasRow(Tile.Batch, Row.Global, [&] {
      Index First = All.locateResult(Tile.Batch, Row.Global, 0);
      Out.forVectors(Tile.Columns, [&](const Place &Column) {
        Reg Sum = Out.load(Sums, Row.Local, Column);
        Out.Elements.bind(Op, fromStored(toStored(Sum, Element), Element));
        Out.Elements.computeAndStore(Results, First + Column.Global);
      });
    });
  });
}

void MatmulWriter::writeBlock(Reg Number, Reg FirstBand, Reg EndBand, Reg Top) {
  Block Here = findBlock(Number);
  Here.Top = Top ? Top : Here.Top;
  const Span &Columns = Here.Columns;
  EndBand = minimum(EndBand, C.index(Span::count(BandRows, M)) - Here.Top);
  // With one pass a tile is finished at once, and all can use the same memory.
  Matrix AllSums =
      Holder        ? Matrix{Out.Elements.getStorage(Holder),
                             Out.Elements.indices().compute(Here.Batch * M * N),
                             {N}}
      : Passes == 1 ? Out.allocate(StripRows, Out.Tile.columns())
                    : Out.allocate(BlockRows, BlockColumns);
  auto FindSums = [&](const Patch &Tile) {
    if (Holder)
      return Out.from(AllSums, Tile.Rows.Begin, Tile.Columns.Begin);
    if (Passes == 1)
      return AllSums;
    return Out.from(AllSums, Tile.Rows.Begin - Here.Top * BandRows,
                    Tile.Columns.Begin - Columns.Begin);
  };
  bool HasEpilogue =
      Results.size() > 1 || !Holder || View::dense(Holder).Base != Op;

  Reg OwnPasses = All.countSteps(Here.Batch, BlockDepth);
  C.loop(C.index(0), OwnPasses, 1, [&](Reg Pass) {
    Span Depth(Pass, BlockDepth, K), Terms = Depth;
    if (All.By == Grouped::Depth) {
      Terms = Depth.upTo(All.lengthOf(Here.Batch), 1);
      Depth = Depth.upTo(Terms.End, Out.Tile.Width);
    }
    Reg IsLast = compare(Pass, Predicate::Eq, OwnPasses - 1);
    Span NextDepth(choose(IsLast, C.index(0), Pass + 1), BlockDepth, K);
    Block Next =
        findBlock(choose(IsLast, minimum(Number + 1, Blocks - 1), Number));

    Matrix Right = PacksRhs ? Out.allocatePanels(BlockDepth, BlockColumns)
                            : Rhs.inPlace({Here.Batch, Depth, Columns});
    if (PacksRhs)
      Rhs.pack(Right, {Here.Batch, Depth, Columns});
    Reg Pieces = countTilesAcross(Columns) * (BandRows / StripRows);

    C.loop(FirstBand, EndBand, 1, [&](Reg Band) {
      Span Rows(Here.Top + Band, BandRows, M);
      Patch Own{Here.Batch, Rows, Depth};
      Matrix Left = PacksLhs ? Lhs.packForLeft(Own, BandRows, BlockDepth)
                             : Lhs.inPlace(Own);
      Reg Ends = compare(Band + 1, Predicate::Eq, EndBand);
      Patch Ahead{
          Here.Batch,
          Span(Here.Top + choose(Ends, FirstBand, Band + 1), BandRows, M),
          Span(choose(Ends, NextDepth.Begin / BlockDepth, Pass), BlockDepth,
               K)};

      forTiles(Rows, Columns,
               [&](const Span &Strip, const Span &Panel, Reg Piece) {
                 Patch Tile{Here.Batch, Strip, Panel};
                 if (countOf(All.Lhs) > LeastPrefetched)
                   Lhs.prefetch(Ahead, Piece, Pieces);
                 if (countOf(All.Rhs) > LeastPrefetched)
                   Rhs.prefetch({Next.Batch, NextDepth, Next.Columns},
                                (Band - FirstBand) * Pieces + Piece,
                                (EndBand - FirstBand) * Pieces);
                 if (HasEpilogue && countOf(Op) > LeastPrefetched)
                   C.when(IsLast, [&] { prefetchEpilogue(Tile); });
                 Matrix Sums = FindSums(Tile);
                 Out.multiply(
                     Sums, Left.fromRow(Strip.Begin - Rows.Begin),
                     Out.from(Right, C.index(0), Panel.Begin - Columns.Begin),
                     Strip, Panel, Terms, compare(Pass, Predicate::Gt, 0));
                 if (HasEpilogue)
                   C.when(IsLast, [&] { writeEpilogue(Sums, Tile); });
               });
    });
  });
}

/// The bands of all groups follow one another, so that none is idle.
void MatmulWriter::writeGroups(int64_t Bands) {
  int64_t Across = Span::count(BlockColumns, N),
          Down = Span::count(BlockRows, M);
  int64_t InColumn = All.countPieces(BandRows);
  Reg Begin = Out.Func.Begin, End = Out.Func.End;
  C.loop(
      Begin / InColumn, (End + (InColumn - 1)) / InColumn, 1, [&](Reg Column) {
        All.forGroups(BandRows, [&](const Index &Group, Reg First, Reg Count) {
          Reg From = maximum(Begin - Column * InColumn - First, 0);
          Reg To = minimum(End - Column * InColumn - First, Count);
          C.loop(From, To, Bands, [&](Reg Top) {
            Reg Batch = Out.Elements.indices().compute(Group);
            writeBlock(Batch * (Across * Down) + Column, C.index(0),
                       minimum(To - Top, Bands), Top);
          });
        });
      });
}

void MatmulWriter::write() {
  int64_t Bands = BlockRows / BandRows;
  double Work = static_cast<double>(countOf(All.Lhs)) * static_cast<double>(N);
  if (All.By == Grouped::Rows) {
    writeGroups(Bands);
    return Out.finish(Span::count(BlockColumns, N) * All.countPieces(BandRows),
                      Bands, Work);
  }
  Reg Begin = Out.Func.Begin, End = Out.Func.End;
  C.loop(Begin / Bands, (End + (Bands - 1)) / Bands, 1, [&](Reg Number) {
    Reg First = Number * Bands;
    writeBlock(Number, maximum(Begin - First, 0), minimum(End - First, Bands));
  });
  Out.finish(Blocks * Bands, Bands, Work);
}

void emitMatmul(BlockWriter &Out, RoutineOp Routine) {
  MatmulWriter(Out, Routine).write();
}

} // namespace ingot::cpu
