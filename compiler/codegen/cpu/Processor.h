/// \file
/// The processor that code is made for.

#ifndef INGOT_COMPILER_CODEGEN_CPU_PROCESSOR_H
#define INGOT_COMPILER_CODEGEN_CPU_PROCESSOR_H

#include <string>
#include <vector>

namespace ingot::cpu {

struct Processor {
  /// With INGOT_AVX512=0 in the environment, as if it had only AVX2.
  static Processor host();

  std::string Triple;
  /// The model whose timings guide instruction choice. It adds no instructions.
  std::string Tuning;
  /// All that kernels may use beyond the architecture's base. The runtime
  /// checks for each, so the list stays with those that matter for speed.
  std::vector<std::string> Features;
  unsigned VectorBits = 128, VectorRegisters = 16;
};

} // namespace ingot::cpu

#endif // INGOT_COMPILER_CODEGEN_CPU_PROCESSOR_H
