/// \file
/// All that the conformance suite knows about the hardware under test. Another
/// target runs the same suite by linking its own definitions of these.

#ifndef INGOT_TEST_CONFORMANCE_TARGET_H
#define INGOT_TEST_CONFORMANCE_TARGET_H

#include "compiler/driver/Compile.h"
#include "runtime/core/Device.h"

#include <memory>
#include <vector>

namespace ingot::conformance {

/// A compiled module, loaded into this process.
class LoadedProgram {
public:
  virtual ~LoadedProgram() = default;

  virtual const abi::Program &program() const = 0;
  /// Devices that share out the work in different ways, and must yet agree bit
  /// for bit.
  virtual std::vector<std::unique_ptr<runtime::Device>> makeDevices() const = 0;
};

/// Lowers \p Module in place. Throws if it does not compile or load.
std::unique_ptr<LoadedProgram> compileAndLoad(mlir::ModuleOp Module,
                                              const CompileOptions &Options);

/// Options that give differently shaped code for one graph.
std::vector<CompileOptions> getTargetVariants();

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_TARGET_H
