/// \file
/// Checks that replicas are parts of one run. All of them make each check, and
/// all throw the same error.

#ifndef INGOT_RUNTIME_TRAINER_REPLICAS_AGREEMENT_H
#define INGOT_RUNTIME_TRAINER_REPLICAS_AGREEMENT_H

#include "runtime/engine/core/Executor.h"
#include "runtime/io/data/Dataset.h"

#include <string>
#include <string_view>

namespace ingot::runtime {

void checkSameExecutable(Communicator &Job);

/// \p Own spells out the flags that must be the same on every replica.
void checkSameFlags(Communicator &Job, const std::string &Own);

/// \p Use is "training" or "validation". Paths may differ.
void checkSameSamples(Communicator &Job, const Dataset &Set,
                      std::string_view Use);

/// Compares parameters and model state bit for bit.
void checkSameWeights(Executor &Exec);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_REPLICAS_AGREEMENT_H
