/// \file
/// Tells the user how a run is going.

#ifndef INGOT_RUNTIME_TRAINER_LOG_PROGRESS_H
#define INGOT_RUNTIME_TRAINER_LOG_PROGRESS_H

#include "runtime/trainer/log/Scores.h"

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// A bar that redraws itself on a terminal, and a plain line now and then
/// anywhere else. Failures to write are ignored.
class Progress {
public:
  using Clock = std::chrono::steady_clock;

  /// The run is at step \p Done of \p Steps, and has so many \p Metrics.
  Progress(int Descriptor, uint64_t Done, uint64_t Steps, uint64_t BatchSize,
           size_t Metrics, Clock::time_point Now);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  /// Ends the bar's line, so that an error starts on its own.
  ~Progress();

  /// If \p Descriptor is a terminal, tells the programs that this process runs
  /// to draw as on it, though they write through a pipe.
  static void bequeathTerminal(int Descriptor);

  /// Allocates nothing. Skipped steps that come close together share a line.
  void step(const StepRecord &Record, Clock::time_point Now);
  void validation(uint64_t Step, const Scores &Means, bool IsBest);
  /// Reports at once the skipped steps that step() is holding back.
  void saySkipped(Clock::time_point Now);
  /// Prints a line that stays.
  void say(std::string_view Message);
  /// The bytes that would do so at any moment.
  std::string asLine(std::string_view Message) const;

private:
  void describe(const StepRecord &Record, Clock::time_point Now);
  void addMetrics(const Scores &Means);
  void drawBar(uint64_t Step);
  void put(std::string_view Text) const;

  int Descriptor;
  bool OnTerminal;
  bool BarShown = false;
  uint64_t FirstStep;
  uint64_t Steps;
  uint64_t BatchSize;
  Clock::time_point Started;
  /// The first step is slow, and says little about the rest.
  Clock::time_point FirstEnded;
  Clock::time_point LastShown;

  /// The skipped steps that the user has not been told of.
  uint64_t Skips = 0;
  StepRecord LastSkip;
  Clock::time_point NextSkipLine;

  /// Over the steps since LastShown.
  uint64_t Count = 0;
  uint64_t LossCount = 0;
  double LossSum = 0;
  /// Each with the number of steps in which it had a value.
  std::vector<std::pair<double, uint64_t>> MetricSums;
  double MillisecondSum = 0;

  std::string Status;
  /// What the metrics in it usually take.
  size_t MetricsWidth = 0;
  std::string Line;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOG_PROGRESS_H
