/// \file
/// Lowers the kernel dialect's memory ops, and the upstream dialects, to
/// LLVM's.

#ifndef INGOT_COMPILER_CODEGEN_TOLLVM_H
#define INGOT_COMPILER_CODEGEN_TOLLVM_H

#include "compiler/codegen/Code.h"

namespace ingot {

/// Replaces each \p OpT with what \p Emit gives, unless that is null.
template <typename OpT>
void replaceEach(mlir::ModuleOp Module,
                 llvm::function_ref<Reg(OpT, Code &)> Emit) {
  Module.walk([&](OpT Op) {
    Code C(Op.getLoc(), Op.getOperation());
    if (mlir::Value New = Emit(Op, C)) {
      Op.replaceAllUsesWith(New);
      Op.erase();
    }
  });
}

/// Pointers go to \p AddressSpace. Ops of `exec` and of \p TargetDialect stay.
/// Exponentials, logarithms, `tanh` and `erf` become the same polynomials on
/// every target.
mlir::LogicalResult convertToLLVM(mlir::ModuleOp Module,
                                  unsigned AddressSpace = 0,
                                  llvm::StringRef TargetDialect = "");

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_TOLLVM_H
