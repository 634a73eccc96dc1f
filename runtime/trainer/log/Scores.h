/// \file
/// What a step and a validation measure.

#ifndef INGOT_RUNTIME_TRAINER_LOG_SCORES_H
#define INGOT_RUNTIME_TRAINER_LOG_SCORES_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

struct Metric {
  std::string Name;
  double Value = 0;
};

/// Means over some samples.
struct Scores {
  double Loss = 0;
  std::vector<Metric> Metrics;
  uint64_t Samples = 0;
};

struct StepRecord {
  uint64_t Step = 0; ///< Counted from 1.
  const Scores *Means = nullptr;
  float Rate = 0;
  float GradNorm = 0;
  double Milliseconds = 0;
  /// What the host spent getting the batch.
  double WaitMilliseconds = 0;
  /// The one that the step used; only under loss scaling.
  std::optional<float> LossScale = std::nullopt;
  bool Skipped = false;
};

/// Where a checkpoint stands in a log: after Step, and after any validation of
/// that unless it is still due.
struct LogPlace {
  uint64_t Step = 0;
  bool ValidationDue = false;

  bool precedes(uint64_t Other, bool IsValidation) const {
    return Other > Step || (Other == Step && IsValidation && ValidationDue);
  }
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOG_SCORES_H
