/// \file
/// The precision class of each op.

#ifndef INGOT_COMPILER_PRECISION_CLASSES_H
#define INGOT_COMPILER_PRECISION_CLASSES_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Attaches nn::Classified, family by family.
void registerPrecisionClasses(mlir::DialectRegistry &Registry);

/// Whether ops of this class have a precision in which they multiply.
constexpr bool multiplies(nn::PrecisionClass Class) {
  return Class == nn::PrecisionClass::Matmul ||
         Class == nn::PrecisionClass::Attention;
}

/// An op of no other class is arithmetic, and so is a pinned one: it computes
/// in f32, and gives no reason to round anything.
nn::PrecisionClass getPrecisionClass(mlir::Operation *Op);

} // namespace ingot

#endif // INGOT_COMPILER_PRECISION_CLASSES_H
