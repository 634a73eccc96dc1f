/// \file
/// From the NVVM and LLVM dialects to PTX.

#ifndef INGOT_COMPILER_TARGETS_CUDA_PTX_H
#define INGOT_COMPILER_TARGETS_CUDA_PTX_H

#include "compiler/targets/cuda/Toolkit.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot::cuda {

/// The oldest chip that the PTX for \p Chips runs on. It is never above sm_80,
/// as no kernel uses anything newer, and so it serves chips that were not
/// named.
unsigned choosePtxChip(llvm::ArrayRef<unsigned> Chips);

llvm::Expected<std::string> emitPtx(mlir::ModuleOp Module, const Toolkit &Tools,
                                    unsigned Chip);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_PTX_H
