/// \file
/// The processor that code is made for.

#ifndef INGOT_COMPILER_TARGETS_CPU_PROCESSOR_H
#define INGOT_COMPILER_TARGETS_CPU_PROCESSOR_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot::cpu {

struct Processor {
  static Processor host();
  /// \p Name is `native` or empty for the host; `avx2`, `avx512` or `neon` for
  /// any processor that has those; or LLVM's name for an x86-64 or AArch64 one.
  static llvm::Expected<Processor> named(llvm::StringRef Name);

  /// Whether its architecture is not the host's.
  bool isForeign() const;

  /// As the user gave it.
  std::string Name;
  std::string Triple;
  /// The model whose timings guide instruction choice. It adds no instructions.
  std::string Tuning;
  /// All that kernels may use beyond the architecture's base. The runtime
  /// checks for each, so the list stays with those that matter for speed.
  std::vector<std::string> Features;
  unsigned VectorBits = 128, VectorRegisters = 16;
};

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_PROCESSOR_H
