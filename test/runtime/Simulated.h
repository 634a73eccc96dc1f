/// \file
/// Hand-built CUDA programs, and a fixture that runs them under test/cuda-sim.

#ifndef INGOT_TEST_RUNTIME_SIMULATED_H
#define INGOT_TEST_RUNTIME_SIMULATED_H

#include "runtime/engine/core/Executor.h"
#include "test/runtime/Files.h"
#include "test/runtime/Programs.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ingot::runtime::test {

/// An empty program with these kernels in its PTX, for sm_80:
///
///  - accumulate(in, total, report): total = total / 2 + in; report = total,
///    in f32, one element for each thread.
///  - finish(result, bias, preactivation, activation): a Gemm's fallback in
///    f32, one row for each block. `activation` is an i32.
abi::Program cudaProgram();

abi::Launch launchOf(abi::Program &Program, const std::string &Kernel,
                     uint64_t Groups, uint32_t Lanes,
                     const std::vector<abi::Slice> &Arguments);

/// A substitute that can be counted.
abi::Launch launchOfNothing(abi::Program &Program);

/// Verifies \p Program, and loads it onto the CUDA device.
Executor onCuda(const abi::Program &Program);

/// What \p Body prints on standard error.
std::string printedBy(const std::function<void()> &Body);

class Simulated : public InFolder {
protected:
  using Settings = std::map<std::string, std::string>;

  /// Runs \p Body in a new process, since the simulator reads its settings once
  /// and a fault is for good. The keys of \p Values follow "INGOT_SIM_".
  static void simulate(const Settings &Values,
                       const std::function<void()> &Body);

  /// The same in several processes at once, which are given their numbers.
  static void simulateEach(unsigned Processes, const Settings &Values,
                           const std::function<void(unsigned)> &Body);
  /// One of the counts of the last simulation's first process; \p Path is a
  /// JSON pointer.
  static int64_t counted(const std::string &Path);
};

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_SIMULATED_H
