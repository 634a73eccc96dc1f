/// \file
/// The device that runs kernels on this process's own threads.

#ifndef INGOT_RUNTIME_ENGINE_CPU_CPUDEVICE_H
#define INGOT_RUNTIME_ENGINE_CPU_CPUDEVICE_H

#include "runtime/abi/Kernel.h"
#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/core/Device.h"

#include <memory>

namespace ingot::runtime {

/// \p Kernels is in the order of Program.kernels. \p Threads counts the caller;
/// 0 means every core that the process may use, within its memory budget.
/// Throws if the processor lacks an instruction that the kernels use, or if
/// memory is short.
std::unique_ptr<Device> makeCpuDevice(const abi::Program &Program,
                                      const abi::CpuKernel *Kernels,
                                      unsigned Threads,
                                      Communicator &Job = alone());

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_CPUDEVICE_H
