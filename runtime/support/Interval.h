/// \file
/// Stretches of this process's time.

#ifndef INGOT_RUNTIME_SUPPORT_INTERVAL_H
#define INGOT_RUNTIME_SUPPORT_INTERVAL_H

#include <algorithm>
#include <chrono>

namespace ingot::runtime {

using Instant = std::chrono::steady_clock::time_point;

inline Instant now() { return std::chrono::steady_clock::now(); }

inline double toMilliseconds(Instant::duration Time) {
  return std::chrono::duration<double, std::milli>(Time).count();
}

/// Empty if it ends before it starts.
struct Interval {
  Instant Start = {};
  Instant End = {};

  double milliseconds() const {
    return End > Start ? toMilliseconds(End - Start) : 0;
  }
  Interval within(const Interval &Other) const {
    return {std::max(Start, Other.Start), std::min(End, Other.End)};
  }
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_INTERVAL_H
