/// \file
/// Runs the suite through whichever CUDA driver the library path offers.

#include "test/conformance/Target.h"

#include "compiler/targets/registry/Registry.h"
#include "runtime/engine/cuda/CudaDevice.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdlib>

namespace ingot::conformance {

CompileOptions getTargetOptions() {
  const char *Chips = std::getenv("INGOT_TEST_CHIPS");
  llvm::SmallVector<llvm::StringRef> Named(
      llvm::split(Chips ? Chips : "80", ','));
  return {llvm::cantFail(parseTarget("cuda:sm_" + llvm::join(Named, ",sm_")))};
}

std::vector<CompileOptions> getTargetVariants() { return {getTargetOptions()}; }

/// A GPU orders blocks and warps as it likes, so two alike are enough.
std::vector<std::unique_ptr<runtime::Device>>
makeDevices(const abi::Program &Program, const abi::Image &) {
  std::vector<std::unique_ptr<runtime::Device>> Devices(2);
  for (std::unique_ptr<runtime::Device> &Device : Devices)
    Device = runtime::makeCudaDevice(Program);
  return Devices;
}

} // namespace ingot::conformance
