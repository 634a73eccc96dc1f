/// \file
/// The device that runs kernels on an NVIDIA GPU.

#ifndef INGOT_RUNTIME_CUDA_CUDADEVICE_H
#define INGOT_RUNTIME_CUDA_CUDADEVICE_H

#include "runtime/core/Device.h"

#include <memory>

namespace ingot::runtime {

/// Loads the driver and takes the first visible GPU. Throws, saying what to do,
/// if the machine cannot run \p Program. The device belongs to the calling
/// thread.
std::unique_ptr<Device> makeCudaDevice(const abi::Program &Program);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CUDA_CUDADEVICE_H
