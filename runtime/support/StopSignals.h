/// \file
/// Turns the signals with which users, terminals and schedulers end a job into
/// a request to stop.

#ifndef INGOT_RUNTIME_SUPPORT_STOPSIGNALS_H
#define INGOT_RUNTIME_SUPPORT_STOPSIGNALS_H

#include <array>
#include <csignal>
#include <string>

namespace ingot::runtime {

/// SIGUSR1 is the one that mpirun passes on without killing its job.
inline constexpr std::array StopRequests = {SIGINT,  SIGTERM, SIGHUP,
                                            SIGUSR1, SIGUSR2, SIGXCPU};

/// Whether \p Signal is SIGHUP, and `nohup` has started this process.
bool isWaived(int Signal);

/// Catches the signals while it lives and, once one has come, for good. There
/// can be one at a time.
class StopSignals {
public:
  /// The first signal writes \p Notice to standard error at once.
  explicit StopSignals(const std::string &Notice);
  StopSignals(const StopSignals &) = delete;
  StopSignals &operator=(const StopSignals &) = delete;
  ~StopSignals();

  /// The first that has come since the latest StopSignals was constructed, or
  /// 0.
  static int received();

private:
  std::array<struct sigaction, StopRequests.size()> OldActions{};
};

/// Ends the process as \p Signal does when nothing catches it, so that a shell
/// can tell, but with no core dump. Returns in a container's first process.
void dieOf(int Signal);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_STOPSIGNALS_H
