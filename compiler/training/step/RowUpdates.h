/// \file
/// An optimizer's update of only the rows that have a gradient.

#ifndef INGOT_COMPILER_TRAINING_STEP_ROWUPDATES_H
#define INGOT_COMPILER_TRAINING_STEP_ROWUPDATES_H

#include "compiler/training/step/Graph.h"

namespace ingot::step {

/// A tensor's value before an update, and after it.
struct Change {
  const Persistent *Tensor;
  mlir::Value Old, Next;
};

/// Some rows of a table, and the tensors of all its rows that they stand for.
struct SomeRows {
  /// Their numbers, and the same with -1 for each that repeats the one before.
  mlir::Value Numbers, Firsts;
  /// Theirs, and the table's, which is 0 in all other rows.
  mlir::Value Gradient, WholeGradient;
  /// Null, or booleans that are true in these rows alone.
  mlir::Value Used;
};

/// Makes each of \p Changes that follows from the gradient an nn.put_rows,
/// where \p B inserts. It does nothing, and gives false, unless it can show
/// that each keeps the rows apart and leaves all others as they were.
bool updateRows(nn::Builder &B, const SomeRows &Rows,
                llvm::MutableArrayRef<Change> Changes);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_ROWUPDATES_H
