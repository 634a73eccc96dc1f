/// \file
/// All that a profile has found.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_PROFILE_H
#define INGOT_RUNTIME_TRAINER_PROFILE_PROFILE_H

#include "runtime/trainer/profile/Split.h"

#include <string>
#include <vector>

namespace ingot::runtime::profile {

struct KernelTime {
  std::string Name;
  double Milliseconds = 0;
};

/// What one layer, source line and phase take of a step. A kernel that fuses
/// several shares its time among them.
struct Row {
  std::string Layer;
  /// "file:line".
  std::string Location;
  abi::Work::Phase Phase;
  double Milliseconds = 0;
  double Flops = 0;
  double Bytes = 0;
  /// Of the kernels that it has a part in.
  uint64_t Launches = 0;
  /// Its part of each of those, the longest first.
  std::vector<KernelTime> Kernels = {};
};

/// Times are means over the steps.
struct Profile {
  /// The steps that were timed.
  uint64_t FirstStep = 0;
  uint64_t Steps = 0;
  Split Job;
  std::vector<Split> Replicas;
  /// This and the rows are the slowest replica's.
  Ceiling Limit;
  /// The longest first.
  std::vector<Row> Rows;

  /// The one with most work of its own.
  size_t slowest() const;
  double millisecondsIn(abi::Work::Phase Phase) const;
};

/// \p Milliseconds has a time for each stretch of \p Detailed.
std::vector<Row> makeRows(const Timeline &Detailed,
                          std::span<const double> Milliseconds);

/// "forward".
const char *nameOf(abi::Work::Phase Phase);

/// Billions a second. 0 if it took no time.
inline double rateOf(double Count, double Milliseconds) {
  return Milliseconds > 0 ? Count / Milliseconds / 1e6 : 0;
}

/// In percent. 0 of nothing.
inline double shareOf(double Part, double Whole) {
  return Whole > 0 ? 100 * Part / Whole : 0;
}

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_PROFILE_H
