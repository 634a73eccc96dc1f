/// \file
/// What `grad` asks of the compiler, which has the derivatives.

#ifndef INGOT_FRONTEND_VALUES_DIFFERENTIATOR_H
#define INGOT_FRONTEND_VALUES_DIFFERENTIATOR_H

#include "dialects/nn/Builder.h"

#include <variant>

namespace ingot::frontend {

/// Appends, where \p B inserts, the gradient of \p Of times \p Seed for \p By,
/// which is null if it is zero. Or else it gives an op that has no derivative.
using Differentiator = std::variant<mlir::Value, mlir::Operation *> (*)(
    nn::Builder &B, mlir::Value Of, mlir::Value Seed, mlir::Value By);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_DIFFERENTIATOR_H
