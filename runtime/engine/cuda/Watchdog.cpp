#include "runtime/engine/cuda/Watchdog.h"

#include "runtime/support/Error.h"

#include <future>
#include <utility>

namespace ingot::runtime::cuda {

static constexpr std::chrono::milliseconds Period(50);
/// How long the device's thread has to come back after a failure, at most.
static constexpr Watchdog::Seconds LongestGrace(10);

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
  return Aborted;
}

void Watchdog::check() {
  std::scoped_lock Guard(Lock);
  if (!Failure.empty())
    throw Error("{}", Failure);
}

void Watchdog::tick(std::unique_lock<std::mutex> &Guard, bool Waiting) {
  Stopping.wait_for(Guard, Period);
  // Time for which the whole job was suspended does not count.
  Clock::time_point Now = Clock::now();
  Seconds Passed = Now - std::exchange(Counted, Now);
  if (Waiting)
    Waited += std::min<Seconds>(Passed, 10 * Period);
}

void Watchdog::patrol(Seconds Timeout, const Hooks &Given) {
  for (std::unique_lock Guard(Lock); Failure.empty();) {
    if (Stopped)
      return;
    tick(Guard, Watching);
    if (!Watching)
      continue;
    Guard.unlock();
    std::string Polled;
    if (std::unique_lock Turn(CallLock, std::try_to_lock); Turn)
      Polled = Given.Poll();
    Guard.lock();
    Failure = std::move(Polled);
    if (Failure.empty() && Waited > Timeout)
      Failure = fmt::format("a collective timed out after {} s: another "
                            "replica is frozen, gone or far behind",
                            Timeout.count());
  }
  rescue(std::min(Timeout, LongestGrace), Given);
}

/// The abort may last until the device's thread has unwound, or for ever.
void Watchdog::rescue(Seconds Grace, const Hooks &Given) {
  Aborted = static_cast<bool>(Given.Abort);
  std::future<void> Abort = std::async(std::launch::async, [&] {
    // No call starts now, but one may be under way.
    std::unique_lock<std::mutex>{CallLock}.unlock();
    if (Given.Abort)
      Given.Abort();
  });
  std::unique_lock Guard(Lock);
  for (Waited = {};
       !Stopped || Abort.wait_for(Period) != std::future_status::ready;) {
    tick(Guard, Stopped || Watching);
    if (Waited > Grace)
      Given.End(Failure);
  }
}

} // namespace ingot::runtime::cuda
