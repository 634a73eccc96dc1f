/// \file
/// Writes a module's `exec` ops as the runtime's Program.

#ifndef INGOT_COMPILER_DRIVER_PROGRAM_H
#define INGOT_COMPILER_DRIVER_PROGRAM_H

#include "compiler/codegen/cpu/Processor.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

struct SerializedProgram {
  std::string Bytes;
  /// The kernels' symbols, in the program's order.
  std::vector<std::string> Kernels;
};

SerializedProgram serializeProgram(mlir::ModuleOp Module,
                                   const cpu::Processor &Target);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PROGRAM_H
