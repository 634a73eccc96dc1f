/// \file
/// The device that runs kernels on an NVIDIA GPU.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_CUDADEVICE_H
#define INGOT_RUNTIME_ENGINE_CUDA_CUDADEVICE_H

#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/core/Device.h"

#include <memory>

namespace ingot::runtime {

/// Loads the driver and takes a GPU that no other replica of \p Job has; all of
/// them must call this. Throws, saying what to do, if the machine cannot run
/// \p Program. The device belongs to the calling thread.
std::unique_ptr<Device> makeCudaDevice(const abi::Program &Program,
                                       Communicator &Job = alone());

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CUDA_CUDADEVICE_H
