/// \file
/// Sorting, out of primitives.

#ifndef INGOT_COMPILER_GRAPH_SORTING_H
#define INGOT_COMPILER_GRAPH_SORTING_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// The result of nn.argsort.
nn::Expr buildArgsort(nn::Expr Input, int64_t Count, bool Descending);

/// The places of a list, grouped by the row of a table that each names.
struct Groups {
  /// \p Indices are clamped to the \p Rows. It leaves an nn.argsort.
  Groups(nn::Builder &B, mlir::Value Indices, int64_t Rows);

  /// Where the group of each of \p Rows starts.
  nn::Expr findStarts(mlir::Value Rows) const;

  /// The places by row, and otherwise in order; and the row of each of those.
  nn::Expr Order, Sorted;
};

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_SORTING_H
