/// \file
/// From the LLVM dialect to an object file.

#ifndef INGOT_COMPILER_TARGETS_CPU_OBJECT_H
#define INGOT_COMPILER_TARGETS_CPU_OBJECT_H

#include "compiler/codegen/Backend.h"
#include "compiler/targets/cpu/Processor.h"
#include "runtime/abi/Kernel.h"

namespace ingot::cpu {

/// Compiles the functions of \p Module, and defines \p Symbol as an abi::Image
/// of \p Program and of \p Kernels.
llvm::Expected<std::string>
emitMachineCode(mlir::ModuleOp Module, const Processor &Target,
                llvm::ArrayRef<std::string> Kernels, llvm::StringRef Program,
                Format Output, llvm::StringRef Symbol = abi::ImageSymbol);

/// The same as several object files, which are compiled on all cores.
llvm::Expected<std::vector<std::string>>
emitObjects(mlir::ModuleOp Module, const Processor &Target,
            llvm::ArrayRef<std::string> Kernels, llvm::StringRef Program,
            llvm::StringRef Symbol);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_OBJECT_H
