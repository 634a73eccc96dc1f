/// \file
/// The matrix product.
///
/// The result is cut into blocks, and a block's rows into bands. A group is one
/// band of one block, so any number of threads can share the work evenly, and a
/// worker packs the right operand once for all of a block's bands that it has.
/// The order in which an element is summed depends only on the depth.

#include "compiler/codegen/Arithmetic.h"
#include "compiler/codegen/cpu/Blocks.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cpu {

/// A packed block of the right operand and the sums of a block of the result
/// fit a second-level cache together.
static constexpr int64_t MostDepth = 256, MostColumns = 128, MostRows = 384;

/// The multiple of \p Step, about \p Most at most, that cuts \p Total most
/// evenly.
static int64_t chooseBlock(int64_t Total, int64_t Most, int64_t Step) {
  int64_t Blocks = Span::count(Most, Total);
  return Span::count(Step * Blocks, Total) * Step;
}

namespace {

class ProductWriter {
public:
  ProductWriter(BlockWriter &Out, RoutineOp Routine, MatmulOp Op)
      : Out(Out), C(Out.C), Op(Op),
        Results(llvm::to_vector(Routine.getYielded())),
        M(shapeOf(Op).drop_back().back()), N(shapeOf(Op).back()),
        K(shapeOf(Op.getLhs()).back()),
        Batches(countOf(shapeOf(Op).drop_back(2))),
        BandRows(std::lcm(Out.Tile.Rows, Out.Tile.Width)),
        BlockRows(chooseBlock(M, MostRows, BandRows)),
        BlockColumns(chooseBlock(N, MostColumns, Out.Tile.columns())),
        BlockDepth(chooseBlock(K, MostDepth, 2 * Out.Tile.Width)) {}

  void write();

private:
  void writeBlock(Reg Block, Reg FirstBand, Reg EndBand);
  Matrix packLhs(const Index &Batch, const Span &Rows, const Span &Depth);
  void writeEpilogue(const Matrix &Sums, const Index &Batch, const Span &Rows,
                     const Span &Columns);

  BlockWriter &Out;
  Code &C;
  MatmulOp Op;
  SmallVector<Value> Results;
  int64_t M, N, K, Batches;
  int64_t BandRows, BlockRows, BlockColumns, BlockDepth;
};

} // namespace

/// Keeps the operand's own orientation: a tile reads it a number at a time.
Matrix ProductWriter::packLhs(const Index &Batch, const Span &Rows,
                              const Span &Depth) {
  auto Locate = [&](const Index &Row, const Index &Column) {
    return (Batch * M + Row) * K + Column;
  };
  if (!Out.isColumnMajor(Op.getLhs(), Locate, Rows, Depth)) {
    Matrix Packed = Out.allocate(BandRows, BlockDepth);
    Out.pack(Packed, Op.getLhs(), Locate, Rows, Depth);
    return Packed;
  }
  Matrix Packed = Out.allocate(BlockDepth, BandRows);
  Out.pack(
      Packed, Op.getLhs(),
      [&](const Index &Down, const Index &Across) {
        return Locate(Across, Down);
      },
      Depth, Rows);
  return Packed.transposed();
}

void ProductWriter::writeEpilogue(const Matrix &Sums, const Index &Batch,
                                  const Span &Rows, const Span &Columns) {
  Type Element = elementOf(Op);
  Out.forBlock(Rows, Columns, [&](const Place &Row, const Place &Column) {
    Reg Sum = Out.load(Sums, Row.Local, Column);
    Out.Elements.bind(Op, fromStored(toStored(Sum, Element), Element));
    Out.Elements.computeAndStore(Results,
                                 (Batch * M + Row.Global) * N + Column.Global);
  });
}

void ProductWriter::writeBlock(Reg Block, Reg FirstBand, Reg EndBand) {
  int64_t Across = Span::count(BlockColumns, N),
          Down = Span::count(BlockRows, M);
  int64_t Passes = Span::count(BlockDepth, K);
  Index Batch =
      Out.Elements.indices().variable(Block / (Across * Down), Batches);
  Span Columns(Block % Across, BlockColumns, N);
  Reg Top = Block / Across % Down * (BlockRows / BandRows);
  EndBand = minimum(EndBand, C.index(Span::count(BandRows, M)) - Top);

  Matrix Rhs = Out.allocatePanels(BlockDepth, BlockColumns);
  // With one pass a band is finished at once, and all can use the same rows.
  Matrix AllSums =
      Out.allocate(Passes == 1 ? BandRows : BlockRows, BlockColumns);
  C.loop(C.index(0), Passes, 1, [&](Reg Pass) {
    Span Depth(Pass, BlockDepth, K);
    Out.pack(
        Rhs, Op.getRhs(),
        [&](const Index &Row, const Index &Column) {
          return (Batch * K + Row) * N + Column;
        },
        Depth, Columns);
    C.loop(FirstBand, EndBand, 1, [&](Reg Band) {
      Span Rows(Top + Band, BandRows, M);
      Matrix Sums = Passes == 1 ? AllSums : AllSums.fromRow(Band * BandRows);
      Out.multiply(Sums, packLhs(Batch, Rows, Depth), Rhs, Rows, Columns, Depth,
                   compare(Pass, Predicate::Gt, 0));
      C.when(compare(Pass, Predicate::Eq, Passes - 1),
             [&] { writeEpilogue(Sums, Batch, Rows, Columns); });
    });
  });
}

void ProductWriter::write() {
  int64_t Bands = BlockRows / BandRows;
  Reg Begin = Out.Func.Begin, End = Out.Func.End;
  C.loop(Begin / Bands, (End + (Bands - 1)) / Bands, 1, [&](Reg Block) {
    Reg First = Block * Bands;
    writeBlock(Block, maximum(Begin - First, 0), minimum(End - First, Bands));
  });
  int64_t Blocks =
      Batches * Span::count(BlockRows, M) * Span::count(BlockColumns, N);
  Out.finish(Blocks * Bands, Bands,
             static_cast<double>(countOf(Op.getResult())) *
                 static_cast<double>(K));
}

void emitProduct(BlockWriter &Out, RoutineOp Routine, MatmulOp Op) {
  ProductWriter(Out, Routine, Op).write();
}

} // namespace ingot::cpu
