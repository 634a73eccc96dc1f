/// \file
/// The operators, on compile-time values and on tensors.

#ifndef INGOT_FRONTEND_BUILTINS_OPERATORS_H
#define INGOT_FRONTEND_BUILTINS_OPERATORS_H

#include "frontend/values/Environment.h"

namespace ingot::frontend {

Object applyUnary(Environment &E, ast::Operator Op, const Argument &Operand);
Object applyBinary(Environment &E, ast::Operator Op, const Argument &Lhs,
                   const Argument &Rhs, Span Where);

/// The case of applyBinary in which some operand is a tensor.
mlir::Value applyToTensors(Environment &E, ast::Operator Op,
                           const Argument &Lhs, const Argument &Rhs,
                           Span Where);

/// \p Number, or an error if it is NaN.
double requireDefined(double Number, Span Where);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_OPERATORS_H
