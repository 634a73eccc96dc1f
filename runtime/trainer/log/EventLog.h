/// \file
/// TensorBoard's event files.

#ifndef INGOT_RUNTIME_TRAINER_LOG_EVENTLOG_H
#define INGOT_RUNTIME_TRAINER_LOG_EVENTLOG_H

#include "runtime/support/File.h"
#include "runtime/trainer/log/Scores.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::board {
class Event;
} // namespace ingot::board

namespace ingot::runtime {

/// Those that Ingot wrote in \p Folder, oldest first.
std::vector<std::filesystem::path>
findEventFiles(const std::filesystem::path &Folder);

/// Drops the events after \p End from them.
void cutEvents(const std::filesystem::path &Folder, LogPlace End);

/// Writes a file of its own: a TensorBoard that is already running never goes
/// back in one, but does forget the steps that a new one starts again.
class EventLog {
public:
  /// Drops the events after \p End from the older files in \p Folder.
  EventLog(const std::filesystem::path &Folder, LogPlace End);
  EventLog(const EventLog &) = delete;
  EventLog &operator=(const EventLog &) = delete;
  ~EventLog();

  /// An event is started, given scalars and finished, which writes all of it
  /// or, throwing, nothing: it then goes out with the next. Only one far larger
  /// than any before allocates.
  void start(uint64_t Step);
  void add(std::string_view Group, std::string_view Name, float Value);
  void finish();

  /// Throws unless every event is on disk.
  void sync();

private:
  File Out;
  size_t Size = 0;
  std::unique_ptr<board::Event> Next;
  std::string Unwritten;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOG_EVENTLOG_H
