/// \file
/// What finishes a bare matmul, if the library refuses its epilogue.

#ifndef INGOT_COMPILER_TARGETS_CUDA_FALLBACKS_H
#define INGOT_COMPILER_TARGETS_CUDA_FALLBACKS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Builds a routine or a kernel with the name of \p Library, whose call is \p
/// Gemm. It takes the summed operand, or else the bare matmul, which it
/// overwrites, and any bias or kept input. Then comes any side result.
void buildFallback(nn::RoutineOp Library, nn::GemmOp Gemm);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_FALLBACKS_H
