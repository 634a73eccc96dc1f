/// \file
/// A matmul or a grouped one, as a batch of plain products.

#ifndef INGOT_COMPILER_CODEGEN_PRODUCTS_H
#define INGOT_COMPILER_CODEGEN_PRODUCTS_H

#include "compiler/codegen/Emitter.h"

namespace ingot {

/// Each is M by K times K by N. In a grouped matmul the batch is the groups,
/// each of which uses only so many of the rows, or of the terms, as it has.
class Products {
public:
  enum class Grouped : uint8_t { None, Rows, Depth };

  /// Of the anchor of \p Routine.
  Products(Emitter &Elements, nn::RoutineOp Routine);

  /// How many places a group has, as an i64.
  Reg lengthOf(const Index &Group) const;
  /// A place that the group lacks stands for any one.
  Index locateLhs(const Index &Batch, const Index &Row,
                  const Index &Term) const;
  Index locateRhs(const Index &Batch, const Index &Term,
                  const Index &Column) const;
  Index locateResult(const Index &Batch, const Index &Row,
                     const Index &Column) const;
  /// Runs \p Then unless the product lacks that row, which is a scalar.
  void whenHasRow(const Index &Batch, const Index &Row,
                  llvm::function_ref<void()> Then) const;
  /// How many steps of \p Depth terms the product takes. That is at least one.
  Reg countSteps(const Index &Batch, int64_t Depth) const;

  /// The most pieces that the rows of all groups fill, at \p Rows to each.
  int64_t countPieces(int64_t Rows) const;
  /// Visits each group, with the number of its first such piece and their
  /// count.
  void
  forGroups(int64_t Rows,
            llvm::function_ref<void(const Index &Group, Reg First, Reg Count)>
                Visit) const;

  mlir::Value Lhs, Rhs, Result;
  Grouped By = Grouped::None;
  int64_t Count, M, N, K;

private:
  Reg startOf(const Index &Group) const;
  Index route(const Index &Group, const Index &Place) const;

  Emitter &Elements;
  mlir::Value Order, Starts;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_PRODUCTS_H
