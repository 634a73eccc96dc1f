/// \file
/// All that a checkpoint knows besides tensors.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFACTS_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFACTS_H

#include "runtime/io/data/Dataset.h"
#include "runtime/io/formats/Safetensors.h"
#include "runtime/trainer/options/Options.h"

#include <cstdint>
#include <optional>
#include <string>

namespace ingot::runtime {

struct RunFacts {
  uint64_t Batches = 0; ///< The steps made so far.
  uint64_t Steps = 0;
  uint64_t Seed = 0;
  /// 0 for only at the end, and nothing for the default at the run's length.
  std::optional<uint64_t> ValidateEvery, SaveEvery;
  double SaveMinutes = 30; ///< 0 for never by the clock.
  uint64_t Keep = 3;       ///< Checkpoints, counting the newest.
  uint64_t Patience = 0;   ///< 0 for no end to it.
  Options::Values OptionValues;
  /// See describeModel(). Empty if a migrated checkpoint's is unknown.
  Metadata Model;

  /// "min:NAME" or "max:NAME": what best.safetensors is best at.
  std::string Best;
  std::optional<double> BestScore;
  std::optional<uint64_t> BestStep;
  /// The validations since that one.
  uint64_t Stale = 0;
  /// A hash of all but the weights that a score depends on, and the step from
  /// which it has held. Scores from before that cannot be compared.
  std::optional<uint64_t> Yardstick;
  uint64_t YardstickSince = 0;

  /// The last step's validation is still to be made.
  bool ValidationDue = false;
  /// The data has stopped the run.
  bool DataFailed = false;
  /// Saved between two of `--save-every`, and so not among those of `--keep`.
  bool Interim = false;

  /// With the seed, these fix which samples make each batch.
  uint64_t BatchSize = 0;
  uint64_t TrainingSamples = 0;
  bool Shuffle = false;
  double Holdout = 0;
  Windowing Order;
  /// The Stamp of the training data. A migrated checkpoint has none.
  std::string Data;

  std::string bestMetric() const { return Best.substr(Best.find(':') + 1); }
  bool isOutOfPatience() const { return Patience != 0 && Stale >= Patience; }
  bool hasEnded() const {
    return !ValidationDue && (Batches == Steps || isOutOfPatience());
  }
  void forgetBest() {
    BestScore.reset();
    BestStep.reset();
    Stale = 0;
  }

  bool operator==(const RunFacts &) const = default;
};

/// What the model's text says: "fingerprint.PART", "default.OPTION",
/// "defined.NAME" for each -D, and "steps" or "epochs".
Metadata describeModel(const abi::Program &Program);

/// Adds the facts to \p Notes, with nothing lost.
void encodeFacts(const RunFacts &Facts, Metadata &Notes);
/// Throws if a fact is missing or malformed.
RunFacts decodeFacts(const Metadata &Notes);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFACTS_H
