/// \file
/// Turns objects into tensors, by PyTorch's rules of type promotion.

#ifndef INGOT_FRONTEND_BUILTINS_CONVERSION_H
#define INGOT_FRONTEND_BUILTINS_CONVERSION_H

#include "frontend/values/Environment.h"

namespace ingot::frontend {

/// A tensor, a number or nested lists of them as a tensor of \p Element. With
/// no \p Element, an integer becomes i64 and any other number f32.
mlir::Value toTensor(Environment &E, const Argument &Given,
                     mlir::Type Element = {});
/// The same, but integers and booleans become f32.
mlir::Value toFloats(Environment &E, const Argument &Given);
/// Refuses all but booleans.
mlir::Value toBooleans(Environment &E, const Argument &Given);
/// Gives i32 or i64, and refuses all but integers.
mlir::Value toIndices(Environment &E, const Argument &Given);
/// Booleans order as the bytes 0 and 1.
mlir::Value toOrdered(nn::Builder &B, mlir::Value Input);
/// Refuses a tensor with no axis.
mlir::Value requireAxis(mlir::Value Tensor, const Argument &Given);

/// The narrowest kind of element that an operation can work on.
enum class AtLeast : uint8_t { Boolean, Integer, Float };

/// \p Operands as tensors of their common element type. A number takes the
/// tensors' type if it fits.
llvm::SmallVector<mlir::Value>
promote(Environment &E, llvm::ArrayRef<Argument> Operands, AtLeast Kind);

/// Refuses \p Tensors, which \p Operands gave, unless they broadcast together.
nn::Shape checkBroadcast(llvm::ArrayRef<Argument> Operands,
                         mlir::ValueRange Tensors, Span Where);

/// Reports two operands that do not fit each other, and labels both.
[[noreturn]] void failMismatch(Span Where, std::string Message,
                               const Argument &First, const Argument &Second);

/// Moves one axis to another place, and keeps the others in order.
mlir::Value moveAxis(nn::Builder &B, mlir::Value V, int64_t From, int64_t To);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_CONVERSION_H
