/// \file
/// What kernels become on the way to LLVM, on any target.

#ifndef INGOT_COMPILER_CODEGEN_FUNCTIONS_H
#define INGOT_COMPILER_CODEGEN_FUNCTIONS_H

#include "compiler/codegen/Code.h"

namespace ingot {

/// How the runtime runs a function: see Kernel in program.proto.
struct LaunchFacts {
  int64_t Groups = 1, Grain = 1, ScratchBytes = 0, Lanes = 1;

  void attachTo(mlir::Operation *Function) const;
  /// Nothing for a function that is not a kernel.
  static std::optional<LaunchFacts> of(mlir::Operation *Function);
};

/// Builds a function with no results at the insertion point, and moves that
/// into its body. None of its pointers alias.
mlir::Block *beginFunction(Code &C, llvm::StringRef Name,
                           mlir::TypeRange Arguments);
void callFunction(Code &C, llvm::StringRef Name, mlir::ValueRange Arguments);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_FUNCTIONS_H
