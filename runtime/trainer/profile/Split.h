/// \file
/// What a step's time went on.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_SPLIT_H
#define INGOT_RUNTIME_TRAINER_PROFILE_SPLIT_H

#include "runtime/trainer/profile/Timeline.h"

#include <span>

namespace ingot::runtime::profile {

/// In milliseconds. No moment counts twice.
struct Split {
  double Data = 0;
  double Compute = 0;
  /// Only what compute did not hide. It includes waiting for other replicas.
  double Communication = 0;
  /// The device was idle for another reason, such as logging.
  double Host = 0;

  double total() const { return own() + Communication; }
  /// What would remain without the other replicas.
  double own() const { return Data + Compute + Host; }

  Split &operator+=(const Split &Other);
  Split operator/(double Count) const;
};

/// What the host did last before it queued a step.
struct HostTimes {
  /// Validating and saving, which are part of no step.
  Interval Paused;
  /// Agreeing with the other replicas to go on.
  Interval Agreed;
  Interval Fetched;
};

/// One step on one replica.
struct StepTimes {
  uint64_t Number = 0;
  const Timeline *Layout = nullptr;
  /// When the device finished the step before.
  Instant Since;
  HostTimes Host;
  /// For each of the layout's marks.
  std::vector<Moment> Moments;

  Interval during(const Stretch &Part) const {
    return {Moments[Part.From].At, Moments[Part.To].At};
  }
  /// The milliseconds of \p Part that were not communication.
  double computing(const Stretch &Part) const;
};

/// What the host does counts only while the device stands idle.
Split splitOf(const StepTimes &Step);

/// The job's split of one step, from each replica's. Those that are early only
/// wait for the others, so it takes all but compute from the one that waited
/// least.
Split splitOfJob(std::span<const Split> Replicas);

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_SPLIT_H
