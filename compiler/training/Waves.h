/// \file
/// Orders a step so that the replicas wait for one another seldom.

#ifndef INGOT_COMPILER_TRAINING_WAVES_H
#define INGOT_COMPILER_TRAINING_WAVES_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Makes neighbours of the collectives of \p Step that need no other among
/// them, so that they can share buckets. Nothing moves ahead of a grad op.
void gatherWaves(nn::EntryOp Step);

} // namespace ingot

#endif // INGOT_COMPILER_TRAINING_WAVES_H
