/// \file
/// From the LLVM dialect to an object file.

#ifndef INGOT_COMPILER_CODEGEN_CPU_OBJECT_H
#define INGOT_COMPILER_CODEGEN_CPU_OBJECT_H

#include "compiler/codegen/cpu/Processor.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot::cpu {

enum class Format : uint8_t { Object, Assembly };

/// Compiles the functions of \p Module, and defines an abi::Image of \p Program
/// and of \p Kernels. Other ops are dropped from the module.
mlir::FailureOr<std::string>
emitMachineCode(mlir::ModuleOp Module, const Processor &Target,
                llvm::ArrayRef<std::string> Kernels, llvm::StringRef Program,
                Format Output);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_CODEGEN_CPU_OBJECT_H
