/// \file
/// Runs the suite on the runtime's threads.

#include "test/conformance/Target.h"

#include "compiler/targets/cpu/CpuTarget.h"
#include "runtime/engine/cpu/CpuDevice.h"

namespace ingot::conformance {

CompileOptions getTargetOptions() {
  return {cpu::makeTarget(cpu::Processor::host())};
}

// Any processor runs code of any width, so these cover the shapes that others
// get.
std::vector<CompileOptions> getTargetVariants() {
  std::vector<CompileOptions> Variants;
  cpu::Processor Other = cpu::Processor::host();
  for (unsigned Bits : {128, 256, 512}) {
    Other.VectorBits = Bits;
    Variants.push_back({cpu::makeTarget(Other)});
  }
  return Variants;
}

std::vector<std::unique_ptr<runtime::Device>>
makeDevices(const abi::Program &Program, const abi::Image &Image) {
  std::vector<std::unique_ptr<runtime::Device>> Devices;
  for (unsigned Threads : {1, 2, 5})
    Devices.push_back(runtime::makeCpuDevice(Program, Image.Kernels, Threads));
  return Devices;
}

} // namespace ingot::conformance
