#include "runtime/support/StopSignals.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace ingot::runtime {

namespace {
struct Request {
  std::atomic<int> Signal = 0;
  std::array<char, 128> Notice{};
  size_t NoticeBytes = 0;
};
} // namespace

static Request &request() {
  static constinit Request Only;
  return Only;
}

// A second signal does not kill: `timeout`, and wrappers that forward what the
// terminal has already sent, deliver one request twice.
static void takeSignal(int Signal) {
  int Cause = errno;
  if (int None = 0; request().Signal.compare_exchange_strong(None, Signal)) {
    [[maybe_unused]] ssize_t Written =
        ::write(STDERR_FILENO, request().Notice.data(), request().NoticeBytes);
  }
  errno = Cause;
}

bool isWaived(int Signal) {
  struct sigaction Action{};
  return Signal == SIGHUP && ::sigaction(Signal, nullptr, &Action) == 0 &&
         Action.sa_handler == SIG_IGN;
}

StopSignals::StopSignals(const std::string &Notice) {
  Request &Own = request();
  Own.NoticeBytes = Notice.copy(Own.Notice.data(), Own.Notice.size());
  Own.Signal = 0;
  struct sigaction Action{};
  Action.sa_handler = takeSignal;
  Action.sa_flags = SA_RESTART;
  for (size_t I = 0; I < StopRequests.size(); ++I)
    ::sigaction(StopRequests[I], isWaived(StopRequests[I]) ? nullptr : &Action,
                &OldActions[I]);
}

StopSignals::~StopSignals() {
  if (received() != 0)
    return;
  for (size_t I = 0; I < StopRequests.size(); ++I)
    ::sigaction(StopRequests[I], &OldActions[I], nullptr);
}

int StopSignals::received() { return request().Signal; }

void dieOf(int Signal) {
  ::prctl(PR_SET_DUMPABLE, 0);
  (void)std::signal(Signal, SIG_DFL);
  sigset_t Own;
  ::sigemptyset(&Own);
  ::sigaddset(&Own, Signal);
  ::pthread_sigmask(SIG_UNBLOCK, &Own, nullptr);
  (void)std::raise(Signal);
}

} // namespace ingot::runtime
