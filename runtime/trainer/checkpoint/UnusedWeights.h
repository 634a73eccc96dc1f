/// \file
/// Tells the tensors that a model can do without from those that it has missed.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_UNUSEDWEIGHTS_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_UNUSEDWEIGHTS_H

#include "runtime/trainer/checkpoint/WeightSource.h"

#include <functional>

namespace ingot::runtime {

/// A line for each tensor, or for each family of them that differ only in a
/// layer's number.
struct UnusedWeights {
  /// Copies of tensors that are used, constant buffers, and what is excused.
  std::vector<std::string> Harmless;
  /// The rest: the weights' own model computes something with each.
  std::vector<std::string> Missed;
  /// Whether any was harmless only for being excused.
  bool AnyExcused = false;

  void add(const WeightSource &Source,
           const std::function<bool(const std::string &)> &Excuses);
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_UNUSEDWEIGHTS_H
