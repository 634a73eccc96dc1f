/// \file
/// Settles a run's facts from the model, the flags and the checkpoint.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_PLAN_H
#define INGOT_RUNTIME_TRAINER_LOOP_PLAN_H

#include "runtime/io/data/Splits.h"
#include "runtime/trainer/checkpoint/RunFacts.h"
#include "runtime/trainer/loop/Settings.h"

namespace ingot::runtime {

/// The facts of a run that starts now, all but its options.
RunFacts planRun(const abi::Program &Program, const ModelSettings &Model,
                 const TrainSettings &Settings, const Splits &Data);

/// Applies the flags to a checkpoint's facts. Tells the user what changes, and
/// throws for what cannot.
void amendRun(const abi::Program &Program, const ModelSettings &Model,
              const TrainSettings &Settings, RunFacts &Facts);

/// Whether the run was built with a -D that \p Program lacks.
bool lacksDefinitions(const abi::Program &Program, const RunFacts &Facts);

/// Whether `steps` or `epochs` has changed, and no flag overrides it.
bool isLengthEdited(const abi::Program &Program, const TrainSettings &Settings,
                    const RunFacts &Facts);

/// Goes on from amendRun(), once the data is known: applies such an edit, and
/// throws unless the run can draw its next batches from \p Training.
void fitRunToData(const abi::Program &Program, const TrainSettings &Settings,
                  const Splits &Data, RunFacts &Facts);

/// The steps between validations and between saves; 0 for only at the end.
uint64_t validationInterval(const RunFacts &Facts, const Dataset &Validation);
uint64_t saveInterval(const RunFacts &Facts);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_PLAN_H
