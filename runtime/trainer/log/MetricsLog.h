/// \file
/// metrics.jsonl: a line of JSON for each step and each validation. The same
/// numbers go to TensorBoard's event files beside it.

#ifndef INGOT_RUNTIME_TRAINER_LOG_METRICSLOG_H
#define INGOT_RUNTIME_TRAINER_LOG_METRICSLOG_H

#include "runtime/support/File.h"
#include "runtime/trainer/log/EventLog.h"
#include "runtime/trainer/log/Scores.h"

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ingot::runtime {

class MetricsLog {
public:
  /// Cuts the file, and the events beside it.
  MetricsLog(const std::filesystem::path &Path, LogPlace End);

  /// Keeps the whole lines up to \p End, and drops what a run that got further
  /// than its checkpoint wrote after them. Gives the new size.
  static size_t cut(const std::filesystem::path &Path, LogPlace End);

  /// Goes on in the files that have been renamed to there.
  void moveTo(const std::filesystem::path &Path, LogPlace End);

  /// Each throws rather than leave part of a line or of an event, and the line
  /// then goes out with the next. They allocate only for a line far longer than
  /// any before.
  void addStep(const StepRecord &Record);
  void addValidation(uint64_t Step, const Scores &Means, bool IsBest);

  /// Throws unless every line is on disk.
  void sync();

  /// The line last added, with its newline.
  std::string_view lastLine() const { return Line; }

private:
  void startLine(uint64_t Step);
  void finishLine();

  std::unique_ptr<File> Out;
  size_t Size = 0;
  std::string Line, Unwritten;
  std::unique_ptr<EventLog> Events;
};

/// {"loss": ..., <metrics>, "samples": ...}
std::string validationJson(const Scores &Means);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOG_METRICSLOG_H
