/// \file
/// How the blocks of a matmul's operand reach the register tiles.

#ifndef INGOT_COMPILER_TARGETS_CPU_OPERAND_H
#define INGOT_COMPILER_TARGETS_CPU_OPERAND_H

#include "compiler/codegen/Products.h"
#include "compiler/targets/cpu/Blocks.h"

#include <optional>

namespace ingot::cpu {

/// One block of one matrix of a batch.
struct Patch {
  Index Batch;
  Span Rows, Columns;
};

/// A batch of matrices that a routine reads or writes.
class Operand {
public:
  /// The left operand of \p All, or the right.
  Operand(BlockWriter &Out, const Products &All, bool IsLeft);

  /// Its strides, if it is f32 that lies in memory.
  const std::optional<Layout> &strides() const { return Strides; }
  /// The block where it lies. It must have strides().
  Matrix inPlace(const Patch &Part);
  /// Copies the block to \p To.
  void pack(const Matrix &To, const Patch &Part);
  /// Copies it to new scratch memory with room for so many rows and columns. A
  /// tile reads its left operand a number at a time, so one that has to be
  /// computed keeps whichever orientation is cheaper.
  Matrix packForLeft(const Patch &Part, int64_t Rows, int64_t Columns);

  /// Asks the cache for piece \p Number of the block's \p Pieces, unless its
  /// places take long to find.
  void prefetch(const Patch &Part, Reg Number, Reg Pieces);

  Index locate(const Index &Batch, const Index &Row,
               const Index &Column) const {
    return IsLeft ? All.locateLhs(Batch, Row, Column)
                  : All.locateRhs(Batch, Row, Column);
  }

private:
  /// The block with its cheaper axis last.
  struct Walk {
    const Span &Outer, &Inner;
    std::function<Index(const Index &, const Index &)> Locate;
    bool Transposed;
  };
  Walk chooseWalk(const Patch &Part);

  BlockWriter &Out;
  const Products &All;
  bool IsLeft;
  mlir::Value Source;
  std::optional<Layout> Strides;
  mlir::Value Pointer;
  int64_t Offset = 0, BatchStride = 0;
};

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_OPERAND_H
