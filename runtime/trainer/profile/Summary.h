/// \file
/// A profile as the user reads it, and as programs do.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_SUMMARY_H
#define INGOT_RUNTIME_TRAINER_PROFILE_SUMMARY_H

#include "runtime/trainer/profile/Verdict.h"

namespace ingot::runtime::profile {

/// Some lines, of which the verdict is the last. It ends with no line break.
std::string toText(const Profile &Found, const Verdict &Judged);

/// The contents of profile.json.
std::string toJson(const Profile &Found, const Verdict &Judged);

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_SUMMARY_H
