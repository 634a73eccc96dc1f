#include "runtime/engine/Devices.h"

#include "runtime/engine/cpu/CpuDevice.h"
#include "runtime/engine/cpu/Footprint.h"
#include "runtime/engine/cuda/CudaDevice.h"
#include "runtime/engine/replicas/CoreShare.h"

namespace ingot::runtime {

DeviceMaker chooseDevice(const abi::Image &Image, const abi::Program &Program,
                         unsigned Threads, Communicator &Job) {
  if (Program.has_cuda())
    return [&Job](const abi::Program &For) { return makeCudaDevice(For, Job); };
  if (Job.place().Size > 1) {
    unsigned Share = takeCoreShare(Job, Threads);
    Threads = Threads != 0 ? Threads : threadsWithinBudget(Program, Share);
  }
  return [Kernels = Image.Kernels, Threads, &Job](const abi::Program &For) {
    return makeCpuDevice(For, Kernels, Threads, Job);
  };
}

} // namespace ingot::runtime
