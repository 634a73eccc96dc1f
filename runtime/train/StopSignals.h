/// \file
/// Turns SIGINT, SIGTERM and SIGUSR1 into a request to stop. The last is the
/// one that mpirun passes on without killing its job.

#ifndef INGOT_RUNTIME_TRAIN_STOPSIGNALS_H
#define INGOT_RUNTIME_TRAIN_STOPSIGNALS_H

#include <array>
#include <csignal>

namespace ingot::runtime {

/// Catches the signals while it lives and, once one has come, for good. There
/// can be one at a time.
class StopSignals {
public:
  StopSignals();
  StopSignals(const StopSignals &) = delete;
  StopSignals &operator=(const StopSignals &) = delete;
  ~StopSignals();

  /// Whether any has come since the latest StopSignals was constructed.
  static bool requested();

private:
  static constexpr std::array<int, 3> Signals = {SIGINT, SIGTERM, SIGUSR1};
  std::array<struct sigaction, Signals.size()> OldActions{};
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_STOPSIGNALS_H
