/// \file
/// What planning and code generation must agree on about row kernels.

#ifndef INGOT_COMPILER_ANALYSIS_ROWS_H
#define INGOT_COMPILER_ANALYSIS_ROWS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Whether the rows alone fill a device with many lanes, and each is too short
/// for a full group. Such rows get few lanes, which each take several vectors.
/// More lanes would change the order of their sums, so they share a launch only
/// with rows of their own length.
inline bool hasManyShortRows(nn::ReductionSpace Space) {
  return Space.Outer >= 1024 && Space.Reduced < 2048;
}

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_ROWS_H
