/// \file
/// The parts that CPU templates are made of: blocks of matrices in a worker's
/// scratch memory, packed by the element emitter and multiplied in registers.

#ifndef INGOT_COMPILER_TARGETS_CPU_BLOCKS_H
#define INGOT_COMPILER_TARGETS_CPU_BLOCKS_H

#include "compiler/codegen/Emitter.h"
#include "compiler/targets/cpu/Function.h"
#include "compiler/targets/cpu/Tiles.h"

namespace ingot::cpu {

/// One of the blocks into which an axis of Total places is cut every Step. Step
/// is a multiple of the vector width, or covers the axis.
struct Span {
  Span(Reg Number, int64_t Step, int64_t Total);
  static Span whole(Code &C, int64_t Total) {
    return {C.index(0), Total, Total};
  }
  /// The same block, up to the place \p Limit or the next multiple of \p Grain.
  /// All its ends must be such multiples.
  Span upTo(Reg Limit, int64_t Grain) const;
  /// How many blocks there are.
  static int64_t count(int64_t Step, int64_t Total) {
    return llvm::divideCeilSigned(Total, Step);
  }

  Reg Begin, End;
  int64_t Total;
  Extent Size;
};

/// One place on an axis, or Width adjacent ones.
struct Place {
  Index Global;
  /// From the start of the span.
  Reg Local;
  int64_t Width;
};

/// Gives the index in a tensor of a matrix's row and column.
using Locator = llvm::function_ref<Index(const Index &, const Index &)>;

/// Writes the function of one routine.
class BlockWriter {
public:
  BlockWriter(nn::RoutineOp Routine, Tiles &Multiplier);

  /// Reserves scratch memory with room for whole vectors in each row.
  Matrix allocate(int64_t Rows, int64_t Columns);
  /// The same, as panels of one tile's width, for the right of a matmul.
  Matrix allocatePanels(int64_t Rows, int64_t Columns);
  /// The part of \p Whole from this element on, which starts a panel if it has
  /// any.
  Matrix from(const Matrix &Whole, Reg Row, Reg Column) const;
  Reg load(const Matrix &From, Reg Row, const Place &Column);
  void store(const Matrix &To, Reg Row, const Place &Column, Reg Elements);

  void forEach(const Span &Along,
               llvm::function_ref<void(const Place &)> Visit);
  Reg fold(const Span &Along, Reg Initial,
           llvm::function_ref<Reg(const Place &, Reg)> Visit);
  /// The last vector of an axis may be narrower.
  void forVectors(const Span &Along,
                  llvm::function_ref<void(const Place &)> Visit) {
    forVectors(Along, Tile.Width, Visit);
  }
  /// One whole vector for each cache line's worth of floats.
  void forLines(const Span &Along,
                llvm::function_ref<void(const Index &)> Visit);
  /// Row by row, and by vectors within a row.
  void forBlock(const Span &Rows, const Span &Columns,
                llvm::function_ref<void(const Place &, const Place &)> Visit);

  /// Whether \p Source is cheaper to pack transposed than as it is.
  bool isColumnMajor(mlir::Value Source, Locator Locate, const Span &Rows,
                     const Span &Columns);
  /// Whether a vector of a row of \p Source takes little more than a load.
  bool isPlain(mlir::Value Source, Locator Locate, const Span &Rows,
               const Span &Columns);
  /// Copies a block of \p Source to the top left of \p To, as f32.
  void pack(const Matrix &To, mlir::Value Source, Locator Locate,
            const Span &Rows, const Span &Columns);
  /// To = Lhs * Rhs, added to the old To if \p Accumulate.
  void multiply(const Matrix &To, const Matrix &Lhs, const Matrix &Rhs,
                const Span &Rows, const Span &Columns, const Span &Depth,
                Reg Accumulate);

  /// Declares the groups. \p Work counts all the multiply-adds.
  void finish(int64_t Groups, int64_t Grain, double Work);

  Code C;
  Function Func;
  Emitter Elements;
  const TileShape Tile;

private:
  /// Reading rows Width elements at a time, and the instructions that takes for
  /// a full vector's worth.
  struct Walk {
    int64_t Width, Cost;
  };

  Matrix reserve(int64_t Floats, Layout Strides);
  void forVectors(const Span &Along, int64_t Width,
                  llvm::function_ref<void(const Place &)> Visit);
  /// The cost of reading \p Down rows of \p Across columns at once, one of
  /// those being 1.
  int64_t estimate(mlir::Value Source, Locator Locate, const Span &Rows,
                   const Span &Columns, int64_t Down, int64_t Across);
  Walk chooseWalk(mlir::Value Source, Locator Locate, const Span &Rows,
                  const Span &Columns, bool InPanels);

  Tiles &Multiplier;
  int64_t ScratchFloats = 0;
};

void emitMatmul(BlockWriter &Out, nn::RoutineOp Routine);
void emitAttention(BlockWriter &Out, nn::AttentionOp Op);
void emitAttention(BlockWriter &Out, nn::AttentionGradOp Op);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_BLOCKS_H
