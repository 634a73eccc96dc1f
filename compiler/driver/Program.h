/// \file
/// Writes a module's `exec` ops as the runtime's Program.

#ifndef INGOT_COMPILER_DRIVER_PROGRAM_H
#define INGOT_COMPILER_DRIVER_PROGRAM_H

#include "mlir/IR/BuiltinOps.h"
#include "runtime/abi/program.pb.h"

namespace ingot {

/// All but the target. Each kernel has the name of its symbol. A module that is
/// fresh from the front end gives an outline, with its options and readers.
abi::Program buildProgram(mlir::ModuleOp Module);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PROGRAM_H
