/// \file
/// All that the conformance suite knows about the hardware under test. Another
/// target runs the same suite by linking its own definitions of these.

#ifndef INGOT_TEST_CONFORMANCE_TARGET_H
#define INGOT_TEST_CONFORMANCE_TARGET_H

#include "compiler/driver/Compile.h"
#include "runtime/abi/Kernel.h"
#include "runtime/engine/core/Device.h"

#include <memory>
#include <vector>

namespace ingot::conformance {

/// The options that a user of the target gets.
CompileOptions getTargetOptions();

/// Options that give differently shaped code for one graph.
std::vector<CompileOptions> getTargetVariants();

/// Devices that share out the work in different ways, and must yet agree bit
/// for bit. \p Program is the one in \p Image.
std::vector<std::unique_ptr<runtime::Device>>
makeDevices(const abi::Program &Program, const abi::Image &Image);

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_TARGET_H
