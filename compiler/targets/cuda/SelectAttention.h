/// \file
/// Which kernel an attention takes.

#ifndef INGOT_COMPILER_TARGETS_CUDA_SELECTATTENTION_H
#define INGOT_COMPILER_TARGETS_CUDA_SELECTATTENTION_H

#include "mlir/IR/Operation.h"

namespace ingot {

// These take an attention or its gradient, and give nothing if a GPU can run it
// in that way.

std::optional<llvm::StringRef> whyNotFused(mlir::Operation *Op);
std::optional<llvm::StringRef> whyNotOnTensorCores(mlir::Operation *Op,
                                                   unsigned Chip);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_SELECTATTENTION_H
