/// \file
/// Follows a value that is not finite back to where it began.

#ifndef INGOT_RUNTIME_TRAINER_PROBE_TRAIL_H
#define INGOT_RUNTIME_TRAINER_PROBE_TRAIL_H

#include "runtime/trainer/probe/Replay.h"

#include <optional>

namespace ingot::runtime {

/// One value of a kernel, as a replay saw it.
struct Finding {
  const abi::ProbedKernel *Kernel;
  int Place;
  /// Of all the kernel's values.
  std::vector<ValueRange> Ranges;
  /// The program's tensor, if the value is one that the step was given.
  const abi::Tensor *Given;

  const abi::ProbedValue &value() const { return Kernel->values(Place); }
};

struct Trail {
  /// The first value that is NaN with no operand that is, or infinite with
  /// finite operands. Only the replicas that have it earliest get it.
  std::optional<Finding> Origin;
  /// The first infinity that a literal or a given tensor holds. Masks hold
  /// those on purpose, so it is the cause only if nothing else is.
  std::optional<Finding> Infinity;
};

/// Looks only at values that reach the loss or the gradient's norm through
/// others that are not finite, since a model may compute a NaN and drop it.
/// Every replica calls it.
Trail followTrail(Executor &Exec, Replay &Step);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PROBE_TRAIL_H
