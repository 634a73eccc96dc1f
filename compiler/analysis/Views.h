/// \file
/// Sees through shape ops to strides over a tensor in memory.

#ifndef INGOT_COMPILER_ANALYSIS_VIEWS_H
#define INGOT_COMPILER_ANALYSIS_VIEWS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Elements of Base, from its flat position Offset on.
struct View {
  /// \p V itself, in row-major order. Its base is not a reshape.
  static View dense(mlir::Value V);
  /// \p V as a view of the earliest value that strides can reach.
  static View of(mlir::Value V);

  /// The same elements in the shape \p To, if strides can express that. An axis
  /// of size 1 gets the stride 0.
  std::optional<View> reshape(llvm::ArrayRef<int64_t> To) const;

  mlir::Value Base;
  int64_t Offset = 0;
  nn::Shape Sizes, Strides;
};

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_VIEWS_H
