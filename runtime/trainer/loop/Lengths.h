/// \file
/// Chooses the step for the longest sample of a batch.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_LENGTHS_H
#define INGOT_RUNTIME_TRAINER_LOOP_LENGTHS_H

#include "runtime/engine/core/Executor.h"

#include <vector>

namespace ingot::runtime {

class Lengths {
public:
  explicit Lengths(Executor &Exec);

  /// Looks at the leading \p Rows of \p Inputs, which is laid out as their
  /// arena.
  void measure(const std::byte *Inputs, uint64_t Rows);
  /// The shortest list that holds those samples on every replica. All must call
  /// it.
  const abi::CommandList &agree();

private:
  Executor &Exec;
  std::vector<const abi::Tensor *> Varying;
  /// How many of the shorter lists hold the batch, here and on each replica.
  int Fitting = 0;
  std::vector<int> All;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_LENGTHS_H
