/// \file
/// Gives each replica a GPU of its own.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_PLACEMENT_H
#define INGOT_RUNTIME_ENGINE_CUDA_PLACEMENT_H

#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/cuda/Driver.h"

namespace ingot::runtime::cuda {

/// The number of this replica's GPU. With several replicas, all must call it:
/// it throws in each if two would share a GPU, binds the calling thread near
/// its own, and warns of slow links.
int takeGpu(const Driver &Cu, Communicator &Job);

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_PLACEMENT_H
