/// \file
/// Turns SIGINT and SIGTERM into a request to stop.

#ifndef INGOT_RUNTIME_TRAIN_STOPSIGNALS_H
#define INGOT_RUNTIME_TRAIN_STOPSIGNALS_H

#include <csignal>

namespace ingot::runtime {

/// Catches both signals while it lives. There can be one at a time.
class StopSignals {
public:
  StopSignals();
  StopSignals(const StopSignals &) = delete;
  StopSignals &operator=(const StopSignals &) = delete;
  ~StopSignals();

  /// Whether either has come since the latest StopSignals was constructed.
  static bool requested();

private:
  struct sigaction OldInterrupt{};
  struct sigaction OldTerminate{};
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_STOPSIGNALS_H
