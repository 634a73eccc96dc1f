#include "runtime/cuda/Watchdog.h"

#include "runtime/support/Error.h"

#include <utility>

namespace ingot::runtime::cuda {

static constexpr std::chrono::milliseconds Period(50);

Watchdog::Scope::Scope(Watchdog &Owner) : Owner(Owner) {
  std::scoped_lock Guard(Owner.Lock);
  Owner.Watching = Owner.Finished < Owner.Queued;
  Owner.Waited = {};
  Owner.Counted = Clock::now();
}

Watchdog::Scope::~Scope() {
  std::scoped_lock Guard(Owner.Lock);
  Owner.Watching = false;
}

void Watchdog::start(Seconds Timeout, Hooks Given) {
  Patrol = std::thread(&Watchdog::patrol, this, Timeout, std::move(Given));
}

bool Watchdog::stop() {
  if (Patrol.joinable()) {
    {
      std::scoped_lock Guard(Lock);
      Stopped = true;
    }
    Stopping.notify_one();
    Patrol.join();
  }
  return !Failure.empty();
}

void Watchdog::check() {
  std::scoped_lock Guard(Lock);
  checkLocked();
}

void Watchdog::checkLocked() const {
  if (!Failure.empty())
    throw Error("{}", Failure);
}

void Watchdog::patrol(Seconds Timeout, const Hooks &Given) {
  std::unique_lock Guard(Lock);
  while (Failure.empty()) {
    if (Stopping.wait_for(Guard, Period, [&] { return Stopped; }))
      return;
    if (!Watching)
      continue;
    // Time for which the whole job was suspended does not count.
    Clock::time_point Now = Clock::now();
    Waited += std::min<Seconds>(Now - std::exchange(Counted, Now), 10 * Period);
    Failure = Given.Poll();
    if (Failure.empty() && Waited > Timeout)
      Failure = fmt::format("a collective timed out after {} s: another "
                            "replica is frozen, gone or far behind",
                            Timeout.count());
  }
  // This may last until the device's thread has unwound.
  Guard.unlock();
  Given.Abort();
}

} // namespace ingot::runtime::cuda
