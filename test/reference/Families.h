/// \file
/// The families of ops. Each function gives results that are not yet narrowed
/// to their types, or none for an op of another family.

#ifndef INGOT_TEST_REFERENCE_FAMILIES_H
#define INGOT_TEST_REFERENCE_FAMILIES_H

#include "test/reference/Tensor.h"

#include <algorithm>
#include <cmath>

namespace ingot::reference {

Tensors evaluateElementwise(mlir::Operation *Op, llvm::ArrayRef<Tensor> In);
/// Sources, shape ops and reductions.
Tensors evaluatePrimitive(mlir::Operation *Op, llvm::ArrayRef<Tensor> In);
Tensors evaluateComposite(mlir::Operation *Op, llvm::ArrayRef<Tensor> In);
Tensors evaluateWindow(mlir::Operation *Op, llvm::ArrayRef<Tensor> In);

inline double maximum(double A, double B) {
  return std::isnan(A) || A > B ? A : B;
}

inline double minimum(double A, double B) {
  return std::isnan(A) || A < B ? A : B;
}

/// The operands of a matmul, as it multiplies them in \p Format.
inline Tensors roundOperands(Tensors In, nn::Precision Format) {
  for (Tensor &Operand : In)
    if (mlir::Type Half = nn::getHalfType(Format, Operand.type().getContext()))
      for (Scalar &Value : Operand)
        Value.Real = roundTo(Half, Value.Real);
  return In;
}

inline int64_t wrappingAdd(uint64_t A, uint64_t B) {
  return static_cast<int64_t>(A + B);
}

inline int64_t clampIndex(Scalar Value, int64_t Size) {
  return std::clamp<int64_t>(Value.Integer, 0, Size - 1);
}

} // namespace ingot::reference

#endif // INGOT_TEST_REFERENCE_FAMILIES_H
