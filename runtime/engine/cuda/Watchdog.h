/// \file
/// Ends a wait for the GPU that another replica would make endless.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_WATCHDOG_H
#define INGOT_RUNTIME_ENGINE_CUDA_WATCHDOG_H

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace ingot::runtime::cuda {

/// A collective whose peer is gone spins on the GPU for ever, and any call into
/// the driver may then block behind it: a launch does once the queue is full.
/// So the device's thread makes such calls through watch(), and another thread
/// polls for errors and keeps the time.
///
/// Until start(), and while no work depends on a peer, it does nothing.
class Watchdog {
public:
  using Seconds = std::chrono::duration<double>;
  struct Hooks {
    /// What has gone wrong, if anything. It never overlaps exclusively().
    std::function<std::string()> Poll;
    /// Frees the device's thread, or is null if no other thread may. It is
    /// called at most once, and overlaps or precedes no exclusively().
    std::function<void()> Abort;
    /// Ends the process, if the device's thread is not freed.
    std::function<void(std::string_view Failure)> End;
  };

  ~Watchdog() { stop(); }

  void start(Seconds Timeout, Hooks Given);
  /// Returns whether it has called Abort.
  bool stop();

  /// Notes that work which depends on the peers is about to be queued.
  void expectPeers() { ++Queued; }
  /// A mark for all that has been queued.
  uint64_t mark() const { return Queued; }

  /// Runs \p Body, and then throws if the collectives have failed.
  template <typename Callable>
  void watch(const Callable &Body) {
    Scope Watched(*this);
    try {
      Body();
    } catch (...) {
      check(); // That would be the cause.
      throw;
    }
    check();
  }
  /// Like watch(), for a \p Body that waits for all work up to \p Mark.
  template <typename Callable>
  void watchUntil(uint64_t Mark, const Callable &Body) {
    watch(Body);
    Finished = std::max(Finished, Mark);
  }
  /// Like watch(), for destructors.
  template <typename Callable>
  void watchQuietly(const Callable &Body) noexcept {
    Scope Watched(*this);
    Body();
  }

  /// Runs \p Body, a call on the communicator, unless the collectives have
  /// failed: then it throws. The clock runs on if the call blocks.
  template <typename Callable>
  auto exclusively(const Callable &Body) {
    std::scoped_lock Guard(CallLock);
    check();
    return Body();
  }

private:
  using Clock = std::chrono::steady_clock;

  class Scope {
  public:
    explicit Scope(Watchdog &Owner);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    Watchdog &Owner;
  };

  void check();
  /// Waits a moment, and counts it if the device's thread was \p Waiting.
  void tick(std::unique_lock<std::mutex> &Guard, bool Waiting);
  void patrol(Seconds Timeout, const Hooks &Given);
  void rescue(Seconds Grace, const Hooks &Given);

  /// Only the device's thread uses these two.
  uint64_t Queued = 0, Finished = 0;

  /// Held for each call on the communicator.
  std::mutex CallLock;
  /// Only the patrol's thread writes this, before it ends.
  bool Aborted = false;

  /// For all below. It is never held during a call that may block.
  std::mutex Lock;
  std::condition_variable Stopping;
  bool Stopped = false;
  bool Watching = false;
  /// How long the current wait had lasted at \c Counted.
  Seconds Waited{};
  Clock::time_point Counted;
  std::string Failure;
  std::thread Patrol;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_WATCHDOG_H
