/// \file
/// Recognises the tanh form of GELU, which is library code and not an op.

#ifndef INGOT_COMPILER_TARGETS_CUDA_GELU_H
#define INGOT_COMPILER_TARGETS_CUDA_GELU_H

#include "mlir/IR/Value.h"

#include <optional>

namespace ingot {

struct GeluMatch {
  mlir::Value Result;
  /// Whether anything else needs the input or a value on the way to the result.
  bool InputIsNeeded;
};

/// Finds the GELU of \p Input, however its factors and terms are ordered.
std::optional<GeluMatch> findGeluOf(mlir::Value Input);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_GELU_H
