/// \file
/// Keeps what a mask excludes out of the weights' gradients.

#ifndef INGOT_COMPILER_TRAINING_STEP_MASKS_H
#define INGOT_COMPILER_TRAINING_STEP_MASKS_H

#include "compiler/analysis/Reach.h"

namespace ingot::step {

/// A weight's gradient sums the products of an op's other operands, in which a
/// NaN survives a factor of 0. So each such operand that may hold one gets
/// zeros where it reaches nothing that \p Counted follows.
void clearExcluded(mlir::Block &Graph, const Reach &Counted);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_MASKS_H
