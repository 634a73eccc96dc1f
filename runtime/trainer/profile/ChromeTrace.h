/// \file
/// Steps as a trace in Chrome's JSON format, which Perfetto opens.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_CHROMETRACE_H
#define INGOT_RUNTIME_TRAINER_PROFILE_CHROMETRACE_H

#include "runtime/io/data/Prefetcher.h"
#include "runtime/trainer/profile/Split.h"

#include <deque>
#include <string>

namespace ingot::runtime::profile {

/// One replica's events, with commas between them. \p Origin is the trace's
/// time 0, and no later than the first step's \c Since. Only the \p Reads that
/// end after that appear.
std::string traceReplica(unsigned Rank, Instant Origin,
                         const std::deque<StepTimes> &Kept,
                         std::span<const Prefetcher::Read> Reads);

/// The contents of trace.json.
std::string joinTraces(std::span<const std::string> Replicas);

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_CHROMETRACE_H
