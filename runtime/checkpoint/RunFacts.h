/// \file
/// All that a checkpoint knows besides tensors.

#ifndef INGOT_RUNTIME_CHECKPOINT_RUNFACTS_H
#define INGOT_RUNTIME_CHECKPOINT_RUNFACTS_H

#include "runtime/checkpoint/Safetensors.h"
#include "runtime/core/Options.h"

#include <cstdint>
#include <optional>
#include <string>

namespace ingot::runtime {

struct RunFacts {
  uint64_t Batches = 0; ///< The steps made so far.
  uint64_t Steps = 0;
  uint64_t Seed = 0;
  uint64_t ValidateEvery = 0; ///< 0 for only at the end.
  uint64_t SaveEvery = 0;     ///< 0 for only at the end.
  uint64_t Keep = 1;          ///< Checkpoints, counting the newest.
  Options::Values OptionValues;

  /// "min:NAME" or "max:NAME": what best.safetensors is best at.
  std::string Best;
  std::optional<double> BestScore;

  /// With the seed, these fix which samples make each batch.
  uint64_t BatchSize = 0;
  uint64_t TrainingSamples = 0;
  bool Shuffle = false;
  double Holdout = 0;

  bool operator==(const RunFacts &) const = default;
};

/// Adds the facts to \p Notes, with nothing lost.
void encodeFacts(const RunFacts &Facts, Metadata &Notes);
/// Throws if a fact is missing or malformed.
RunFacts decodeFacts(const Metadata &Notes);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_RUNFACTS_H
