/// \file
/// A bias's gradient sums the rows that its weight's gradient multiplies, so
/// one library call can give both.

#ifndef INGOT_COMPILER_TARGETS_CUDA_OPERANDSUMS_H
#define INGOT_COMPILER_TARGETS_CUDA_OPERANDSUMS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Replaces \p Gemm with a call that also sums an operand, and gives that, if
/// the sums would otherwise cost a pass over memory.
nn::GemmOp takeOverSums(nn::GemmOp Gemm);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_OPERANDSUMS_H
