/// \file
/// Formulas of the standard library that several tests build.

#ifndef INGOT_TEST_CONFORMANCE_FORMULAS_H
#define INGOT_TEST_CONFORMANCE_FORMULAS_H

#include "dialects/nn/Builder.h"

#include <numbers>

namespace ingot::conformance {

/// Op for op the tanh form in models/lib/activations.ingot.
inline nn::Expr gelu(nn::Expr X, double Cubic = 0.044715) {
  nn::Expr Half = 0.5 * X;
  nn::Expr Inner = std::sqrt(2 / std::numbers::pi) * (X + Cubic * X * X * X);
  return Half * (1.0 + nn::apply<nn::TanhOp>(Inner));
}

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_FORMULAS_H
