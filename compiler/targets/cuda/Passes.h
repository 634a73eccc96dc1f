/// \file
/// Code generation for NVIDIA GPUs.

#ifndef INGOT_COMPILER_TARGETS_CUDA_PASSES_H
#define INGOT_COMPILER_TARGETS_CUDA_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/targets/cuda/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_PASSES_H
