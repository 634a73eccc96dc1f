/// \file
/// The speeds of links, and how a step scales over them.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H

#include "compiler/budget/Links.h"

namespace ingot {

/// Bytes per second, from as in `25GB/s`, `100Gbit/s` or `nvlink4`.
std::optional<double> parseLinkSpeed(llvm::StringRef Text);

/// The share of a step that goes to its kernels and not to waiting, if each of
/// \p Replicas does the work of \p Step.
double estimateEfficiency(const Measures &Step, int64_t Replicas,
                          LinkSpeeds Speeds);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_SCALING_H
