/// \file
/// What holds a job back, and what to try.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_VERDICT_H
#define INGOT_RUNTIME_TRAINER_PROFILE_VERDICT_H

#include "runtime/trainer/profile/Profile.h"

namespace ingot::runtime::profile {

/// What decides which setting can help.
struct Setup {
  bool OnGpu = false;
  bool DataIsRemote = false;
  bool DecodesImages = false;
  bool Shards = false;
  bool Offloads = false;
  bool HasBudget = false;
};

struct Verdict {
  /// "data", "communication", "straggler", "host" or "compute".
  std::string Kind;
  /// One line.
  std::string Text;
};

/// Names the largest loss of time if it is a fifth of a step or more, and
/// otherwise compute.
Verdict judge(const Profile &Found, const Setup &Job);

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_VERDICT_H
