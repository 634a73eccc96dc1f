#include "runtime/train/StopSignals.h"

#include <atomic>

namespace ingot::runtime {

static std::atomic<bool> &requestFlag() {
  static constinit std::atomic<bool> Flag = false;
  return Flag;
}

// A second signal does not kill: `timeout`, and wrappers that forward what the
// terminal has already sent, deliver one request twice.
StopSignals::StopSignals() {
  requestFlag() = false;
  struct sigaction Action{};
  Action.sa_handler = [](int) { requestFlag() = true; };
  Action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &Action, &OldInterrupt);
  ::sigaction(SIGTERM, &Action, &OldTerminate);
}

StopSignals::~StopSignals() {
  ::sigaction(SIGINT, &OldInterrupt, nullptr);
  ::sigaction(SIGTERM, &OldTerminate, nullptr);
}

bool StopSignals::requested() { return requestFlag(); }

} // namespace ingot::runtime
