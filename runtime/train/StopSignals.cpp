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
  for (size_t I = 0; I < Signals.size(); ++I)
    ::sigaction(Signals[I], &Action, &OldActions[I]);
}

StopSignals::~StopSignals() {
  if (requested())
    return;
  for (size_t I = 0; I < Signals.size(); ++I)
    ::sigaction(Signals[I], &OldActions[I], nullptr);
}

bool StopSignals::requested() { return requestFlag(); }

} // namespace ingot::runtime
