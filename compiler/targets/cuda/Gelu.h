/// \file
/// The tanh form of GELU, which is library code and not an op.

#ifndef INGOT_COMPILER_TARGETS_CUDA_GELU_H
#define INGOT_COMPILER_TARGETS_CUDA_GELU_H

#include "dialects/nn/Builder.h"

#include <optional>

namespace ingot {

struct GeluMatch {
  /// Of the type of the value that the search began with.
  mlir::Value Result;
  /// For a gradient, where the slope is taken.
  mlir::Value Kept;
  /// Whether anything else needs that first value, or one on the way from it.
  bool InputIsNeeded;
};

/// Finds the GELU of \p Input, however its formula is written.
std::optional<GeluMatch> findGeluOf(mlir::Value Input);
/// Finds \p Gradient times the slope of GELU at some other tensor.
std::optional<GeluMatch> findGeluGradOf(mlir::Value Gradient);

/// Of f32. They are approximate if their result is \p Rounded to 16 bits.
nn::Expr buildGelu(nn::Expr X, bool Rounded);
nn::Expr buildGeluSlope(nn::Expr X, bool Rounded);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_GELU_H
