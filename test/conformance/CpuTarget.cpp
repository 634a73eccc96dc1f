/// \file
/// Runs the suite on the runtime's threads.

#include "test/conformance/Target.h"

#include "runtime/cpu/CpuDevice.h"

namespace ingot::conformance {

CompileOptions getTargetOptions() { return {}; }

std::vector<CompileOptions> getTargetVariants() {
  return {{.VectorBits = 128}, {.VectorBits = 256}, {.VectorBits = 512}};
}

std::vector<std::unique_ptr<runtime::Device>>
makeDevices(const abi::Program &Program, const abi::Image &Image) {
  std::vector<std::unique_ptr<runtime::Device>> Devices;
  for (unsigned Threads : {1, 2, 5})
    Devices.push_back(runtime::makeCpuDevice(Program, Image.Kernels, Threads));
  return Devices;
}

} // namespace ingot::conformance
