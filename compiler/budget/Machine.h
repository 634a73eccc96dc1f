/// \file
/// What the measures of a program assume about where it runs.

#ifndef INGOT_COMPILER_BUDGET_MACHINE_H
#define INGOT_COMPILER_BUDGET_MACHINE_H

namespace ingot {

struct Machine {
  /// The CUDA chip, 90 meaning sm_90, or 0 for a CPU.
  unsigned Chip = 0;
  /// Of a CPU.
  unsigned Cores = 1, VectorBits = 256;
  /// Whether the launches of a cohort are merged.
  bool Merges = true;
};

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_MACHINE_H
