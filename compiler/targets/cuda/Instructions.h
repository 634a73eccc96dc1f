/// \file
/// The arithmetic that a GPU does in another way than LLVM would choose.

#ifndef INGOT_COMPILER_TARGETS_CUDA_INSTRUCTIONS_H
#define INGOT_COMPILER_TARGETS_CUDA_INSTRUCTIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot::cuda {

/// Replaces it, in all of \p Module's kernels, with calls of libdevice and with
/// the instructions of \p Chip.
void selectInstructions(mlir::ModuleOp Module, unsigned Chip);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_INSTRUCTIONS_H
