/// \file
/// What a step and a validation measure.

#ifndef INGOT_RUNTIME_REPORT_SCORES_H
#define INGOT_RUNTIME_REPORT_SCORES_H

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

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_REPORT_SCORES_H
