/// \file
/// Waiting for another thread: first spinning, then asleep.

#ifndef INGOT_RUNTIME_ENGINE_CPU_WAITERS_H
#define INGOT_RUNTIME_ENGINE_CPU_WAITERS_H

#include "runtime/engine/cpu/Processor.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace ingot::runtime {

/// Keeps apart what different threads write. Two 64-byte lines, because x86
/// fetches lines in pairs.
inline constexpr size_t CacheLine = 128;

/// How long a wait spins, and how long after its start it stops yielding the
/// core and goes to sleep.
struct Patience {
  std::chrono::microseconds Spin;
  std::chrono::microseconds Yield;
};

/// The threads that wait for one condition. The condition must be read and
/// written with sequentially consistent atomics.
class alignas(CacheLine) Waiters {
public:
  template <typename Condition>
  void waitUntil(Patience Limit, Condition Holds) {
    if (pollUntil(Limit, Holds))
      return;
    ++Sleepers;
    for (uint32_t Seen = Wakes; !Holds(); Seen = Wakes)
      sleep(Seen);
    --Sleepers;
  }

  /// Call after making the condition true. One load while nobody sleeps.
  void notify() {
    if (Sleepers != 0)
      wakeAll();
  }

private:
  template <typename Condition>
  static bool pollUntil(Patience Limit, Condition Holds) {
    using Clock = std::chrono::steady_clock;
    if (Holds())
      return true;
    Clock::time_point Start = Clock::now();
    while (Clock::now() - Start < Limit.Spin)
      for (int Turn = 0; Turn < 32; ++Turn) {
        if (Holds())
          return true;
        relax();
      }
    while (Clock::now() - Start < Limit.Yield) {
      if (Holds())
        return true;
      std::this_thread::yield();
    }
    return false;
  }

  /// Returns at once if there has been a wake since Wakes was \p Seen.
  void sleep(uint32_t Seen);
  void wakeAll();

  std::atomic<uint32_t> Sleepers = 0;
  std::atomic<uint32_t> Wakes = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_WAITERS_H
