/// \file
/// What replicas send, and an estimate of what that costs.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H

#include "compiler/budget/Measures.h"

namespace ingot {

/// Bytes per second, from as in `25GB/s` or `100Gbit/s`.
std::optional<double> parseLinkSpeed(llvm::StringRef Text);

/// What each of \p Replicas in a ring sends in a step.
double countBytesSent(const Measures &Step, int64_t Replicas);

/// The assumed delay of one message between neighbours, in seconds.
inline constexpr double LinkLatency = 5e-6;

/// The share of a step that goes to its kernels and not to waiting, if each of
/// \p Replicas does the work of \p Step and has a link of \p LinkSpeed.
double estimateEfficiency(const Measures &Step, int64_t Replicas,
                          double LinkSpeed);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H
