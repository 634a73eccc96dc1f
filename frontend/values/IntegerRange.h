/// \file
/// Bounds on the elements of an integer tensor.

#ifndef INGOT_FRONTEND_VALUES_INTEGERRANGE_H
#define INGOT_FRONTEND_VALUES_INTEGERRANGE_H

#include "mlir/IR/Value.h"

namespace ingot::frontend {

/// Both ends are included. Doubles hold every valid index exactly, and cannot
/// overflow.
struct IntegerRange {
  double Least, Most;

  bool contains(IntegerRange Other) const {
    return Least <= Other.Least && Other.Most <= Most;
  }
};

/// What the integer type \p Element can hold.
IntegerRange getRange(mlir::Type Element);

/// What the nearby ops that compute \p Integers prove about its elements.
IntegerRange findRange(mlir::Value Integers);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_INTEGERRANGE_H
