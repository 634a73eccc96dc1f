/// \file
/// Attention and its gradient in f32 multiply-adds, for what tensor cores do
/// not take. No score is stored.

#ifndef INGOT_COMPILER_TARGETS_CUDA_FMAATTENTION_H
#define INGOT_COMPILER_TARGETS_CUDA_FMAATTENTION_H

#include "compiler/codegen/Emitter.h"

namespace ingot::cuda {

/// Each writes the body of \p Kernel, whose blocks have BlockLanes lanes, and
/// gives the number of blocks for one head.
int64_t emitWithFmas(Emitter &Elements, mlir::Operation *Kernel,
                     nn::AttentionOp Op);
int64_t emitWithFmas(Emitter &Elements, mlir::Operation *Kernel,
                     nn::AttentionGradOp Op);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_FMAATTENTION_H
