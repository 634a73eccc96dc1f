/// \file
/// What is made of a module that has been through the whole pipeline.

#ifndef INGOT_COMPILER_DRIVER_EMIT_H
#define INGOT_COMPILER_DRIVER_EMIT_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// An object file that defines abi::ImageSymbol.
llvm::Expected<std::string> emitObject(mlir::ModuleOp Module,
                                       const CompileOptions &Options);

/// The same code, perhaps as several files, which is faster.
llvm::Expected<std::vector<std::string>>
emitObjects(mlir::ModuleOp Module, const CompileOptions &Options);

class Prober;

/// An object file that defines abi::ProbesSymbol, once \p Watcher has seen the
/// whole pipeline.
llvm::Expected<std::string> emitProbes(Prober &Watcher,
                                       const CompileOptions &Options);

/// The kernels as text: the processor's assembly, or PTX.
llvm::Expected<std::string> emitAssembly(mlir::ModuleOp Module,
                                         const CompileOptions &Options);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_EMIT_H
