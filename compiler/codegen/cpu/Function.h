/// \file
/// The form that every kernel takes on a CPU.

#ifndef INGOT_COMPILER_CODEGEN_CPU_FUNCTION_H
#define INGOT_COMPILER_CODEGEN_CPU_FUNCTION_H

#include "compiler/codegen/Code.h"

namespace ingot::cpu {

/// How the runtime runs a function: see Kernel in program.proto.
struct LaunchFacts {
  int64_t Groups = 1, Grain = 1, ScratchBytes = 0;

  void attachTo(mlir::Operation *Function) const;
  /// Nothing for a function that is not a kernel.
  static std::optional<LaunchFacts> of(mlir::Operation *Function);
};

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

/// Builds a function with no results at the insertion point, and moves that
/// into its body. None of its pointers alias.
mlir::Block *beginFunction(Code &C, llvm::StringRef Name,
                           mlir::TypeRange Arguments);
void callFunction(Code &C, llvm::StringRef Name, mlir::ValueRange Arguments);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_CODEGEN_CPU_FUNCTION_H
