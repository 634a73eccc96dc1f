/// \file
/// What each elementwise op does to registers.
///
/// A register holds any float as f32, already rounded to the tensor's type, a
/// boolean as i1, and an integer as a signless one of its width.
///
/// An approximate op has the flag `afn`, which lets a target use its quick
/// instruction and give 0 for a subnormal result. `arcp` allows only the first.

#ifndef INGOT_COMPILER_CODEGEN_ARITHMETIC_H
#define INGOT_COMPILER_CODEGEN_ARITHMETIC_H

#include "compiler/codegen/Code.h"

namespace ingot {

mlir::Type getRegisterType(mlir::Type Element);
/// The type of the pointers to a tensor of \p Element.
mlir::Type getPointerType(mlir::Type Element);

/// Convert between a register and the form in memory of an \p Element.
Reg toStored(Reg X, mlir::Type Element);
Reg fromStored(Reg X, mlir::Type Element);

Reg approximateExponential(Reg X);

Reg emitConstant(Code &C, nn::ConstantOp Op);
Reg emitElementwise(mlir::Operation *Op, const Regs &Operands);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_ARITHMETIC_H
