/// \file
/// Settles a run's facts from the model, the flags and the checkpoint.

#ifndef INGOT_RUNTIME_TRAIN_PLAN_H
#define INGOT_RUNTIME_TRAIN_PLAN_H

#include "runtime/abi/program.pb.h"
#include "runtime/checkpoint/RunFacts.h"
#include "runtime/data/Dataset.h"
#include "runtime/train/Settings.h"

namespace ingot::runtime {

/// The facts of a run that starts now, all but its options.
RunFacts planRun(const abi::Program &Program, const TrainSettings &Settings,
                 const Dataset &Training);

/// Applies the flags to a checkpoint's facts. Tells the user what changes, and
/// throws for what cannot.
void amendRun(const abi::Program &Program, const TrainSettings &Settings,
              RunFacts &Facts);

/// Throws unless a resumed run can draw its next batches from \p Training.
void checkSameData(const RunFacts &Facts, const Dataset &Training);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_PLAN_H
