/// \file
/// The form that every kernel takes on a CPU.

#ifndef INGOT_COMPILER_TARGETS_CPU_FUNCTION_H
#define INGOT_COMPILER_TARGETS_CPU_FUNCTION_H

#include "compiler/codegen/Functions.h"

namespace ingot::cpu {

/// A function of the kernel's pointers, the first group, the end of the groups,
/// and the worker's scratch memory.
struct Function {
  /// Builds it at the insertion point, and moves that into its body.
  Function(Code &C, llvm::StringRef Name, mlir::TypeRange PointerTypes);

  mlir::Operation *Op;
  mlir::ValueRange Pointers;
  Reg Begin, End;
  mlir::Value Scratch;
};

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_FUNCTION_H
