/// \file
/// Estimates how long a kernel takes.

#ifndef INGOT_COMPILER_BUDGET_SPEED_H
#define INGOT_COMPILER_BUDGET_SPEED_H

#include "compiler/budget/Machine.h"
#include "compiler/budget/Work.h"

namespace ingot {

/// Meant for ranking the plans of one model. It times nothing, so one
/// machine always gives a model the same plan.
double estimateSeconds(const Work &Kernel, const Machine &Target,
                       nn::Precision Products);

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_SPEED_H
