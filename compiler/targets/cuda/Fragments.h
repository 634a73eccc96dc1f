/// \file
/// Matrices in a warp's registers, and their matmuls on tensor cores with
/// tiles in shared memory.

#ifndef INGOT_COMPILER_TARGETS_CUDA_FRAGMENTS_H
#define INGOT_COMPILER_TARGETS_CUDA_FRAGMENTS_H

#include "compiler/targets/cuda/Tiles.h"

namespace ingot::cuda {

/// One lane's share of a warp's matrix: of each 8 by 8 square, row `lane / 4`
/// and the two columns from `lane % 4 * 2` on. So a lane's row R is in the
/// squares R, and a column of pairs C, or of floats 2C and 2C + 1, likewise.
///
/// Sums and left operands of `mma` both have this layout, which lets one
/// matmul's result feed the next without leaving the registers.
struct Fragment {
  Fragment(int64_t Rows, Regs Values) : Rows(Rows), Values(std::move(Values)) {}

  int64_t columns() const { return std::ssize(Values) / Rows; }
  Reg &at(int64_t Row, int64_t Column) {
    return Values[Row * columns() + Column];
  }
  Reg at(int64_t Row, int64_t Column) const {
    return Values[Row * columns() + Column];
  }
  /// Replaces each element by what \p Change makes of it.
  void update(llvm::function_ref<Reg(Reg, int64_t Row, int64_t Column)> Change);

  /// Where a column of floats is, relative to the lane's first.
  static int64_t offsetOf(int64_t Column) {
    return Column / 2 * ChunkColumns + Column % 2;
  }

  int64_t Rows;
  Regs Values;
};

/// A loop whose \p Body may change the elements of \p State.
void loopCarrying(llvm::ArrayRef<Fragment *> State, Reg Begin, Reg End,
                  int64_t Step, llvm::function_ref<void(Reg)> Body);

/// A warp that owns some adjacent rows of its block's matrices.
class Warp {
public:
  /// \p Lane is an i32, and counts through the block.
  Warp(Reg Lane, int64_t Rows, mlir::Type Half);

  /// The lane's first row among the block's, and its first column.
  Reg firstRow() const { return Top + Lane / 4; }
  Reg firstColumn() const { return Lane % 4 * 2; }

  Fragment zeros(int64_t Columns) const;
  Fragment roundToPairs(const Fragment &Floats) const;
  /// These move the warp's own rows, which are columns of a tile that is \p
  /// Transposed.
  Fragment loadPairs(const Tile &From, bool Transposed = false) const;
  void storePairs(const Fragment &Pairs, const Tile &To) const;

  /// \p Pairs times the transpose of \p Rhs.
  Fragment multiplyTransposed(const Fragment &Pairs, const Tile &Rhs) const;
  /// These add \p Pairs times \p Rhs, or times its transpose, to \p Sums.
  void multiplyAdd(const Fragment &Pairs, const Tile &Rhs,
                   Fragment &Sums) const;
  void multiplyAddTransposed(const Fragment &Pairs, const Tile &Rhs,
                             Fragment &Sums) const;

  /// Combines a value over the four lanes that share a row, for all of them.
  static Reg combineRow(Reg X, llvm::function_ref<Reg(Reg, Reg)> Combine);

private:
  enum class Order : uint8_t { Down, Across };

  Regs loadSquares(const Tile &From, SharedAddress Start, int64_t Row,
                   int64_t Chunk, Order First, bool Transposed) const;
  void accumulate(const Fragment &Pairs, int64_t Chunk, const Regs &Rhs,
                  Fragment &Sums, int64_t Square) const;

  Code &C;
  /// The lane's number in the warp, and the warp's first row.
  Reg Lane, Top;
  int64_t Rows;
  mlir::Type Half;
};

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_FRAGMENTS_H
