/// \file
/// What the kernels of matmuls have in common: a block owns a tile of the
/// result, and sweeps the depth through shared memory.

#ifndef INGOT_COMPILER_TARGETS_CUDA_BLOCKPRODUCT_H
#define INGOT_COMPILER_TARGETS_CUDA_BLOCKPRODUCT_H

#include "compiler/codegen/Products.h"

namespace ingot::cuda {

/// An operand, with its axis that is not the depth: the result's rows or its
/// columns.
struct Side {
  int64_t pieces() const { return llvm::divideCeilSigned(Length, Piece); }

  bool IsLhs;
  /// The axis, and a block's piece of it.
  int64_t Length, Piece;
  /// Where this block's piece starts.
  Index First = {};
  /// Whether adjacent terms are cheaper to come by than adjacent places.
  bool DepthIsLast = true;
};

class BlockProduct {
public:
  BlockProduct(Emitter &Elements, kernel::FuncOp Func, nn::RoutineOp Routine);

  /// Sets the groups for tiles of this size, and runs \p Body in each that has
  /// one, once the members say which.
  void run(int64_t Rows, int64_t Columns, llvm::function_ref<void()> Body);

  /// An element of \p Operand's matrix, or 0 beyond its edges.
  Reg emitFactor(const Side &Operand, const Index &Along, const Index &Down);
  /// Runs the routine's epilogue on \p Sums, which lie at this place of the
  /// tile.
  void store(const Index &Row, const Index &Column, Reg Sums);

  Emitter &Elements;
  IndexTable &Indices;
  Code &C;
  kernel::FuncOp Func;
  Products All;
  /// An i32.
  Reg Lane;
  Side Lhs, Rhs;
  Index Matrix;

private:
  void chooseOrder(Side &Operand);

  llvm::SmallVector<mlir::Value> Results;
};

/// With fused multiply-adds, for operands of any type and on any chip.
void multiplyWithFmas(BlockProduct &Block);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_BLOCKPRODUCT_H
