/// \file
/// Lowers the kernel dialect's memory ops, and the upstream dialects, to
/// LLVM's.

#ifndef INGOT_COMPILER_CODEGEN_TOLLVM_H
#define INGOT_COMPILER_CODEGEN_TOLLVM_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Pointers go to \p AddressSpace. Ops of `exec` and of \p TargetDialect stay.
/// Exponentials, logarithms, `tanh` and `erf` become the same polynomials on
/// every target.
mlir::LogicalResult convertToLLVM(mlir::ModuleOp Module,
                                  unsigned AddressSpace = 0,
                                  llvm::StringRef TargetDialect = "");

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_TOLLVM_H
