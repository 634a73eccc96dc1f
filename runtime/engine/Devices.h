/// \file
/// Finds the device that a program was compiled for.

#ifndef INGOT_RUNTIME_ENGINE_DEVICES_H
#define INGOT_RUNTIME_ENGINE_DEVICES_H

#include "runtime/abi/Kernel.h"
#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/core/Device.h"

namespace ingot::runtime {

/// Makes devices for \p Program, or for parts of it, with the kernels of \p
/// Image. \p Threads is 0 for as many as the cores and the budget allow. Every
/// replica must call it, once, since those that compute on one host divide its
/// cores.
DeviceMaker chooseDevice(const abi::Image &Image, const abi::Program &Program,
                         unsigned Threads, Communicator &Job = alone());

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_DEVICES_H
