/// \file
/// The target whose kernels run on NVIDIA's GPUs.

#ifndef INGOT_COMPILER_TARGETS_CUDA_CUDATARGET_H
#define INGOT_COMPILER_TARGETS_CUDA_CUDATARGET_H

#include "compiler/targets/Target.h"

namespace ingot::cuda {

/// For \p Chips, 90 meaning sm_90, or with none for whichever prove to be
/// needed. \p Host compiles the object file that holds the program.
TargetRef makeTarget(std::vector<unsigned> Chips, TargetRef Host);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_CUDATARGET_H
