/// \file
/// The command `train --find-nan`.

#ifndef INGOT_RUNTIME_TRAINER_PROBE_FINDNAN_H
#define INGOT_RUNTIME_TRAINER_PROBE_FINDNAN_H

#include "runtime/engine/core/Executor.h"
#include "runtime/trainer/loop/Settings.h"

#include <string>

namespace ingot::runtime {

/// Trains from the latest state in the run's folder, or else from the start,
/// until a step fails. Replays that step, and returns the text that names the
/// op at fault. It writes no file. Every replica calls it.
std::string findNan(Executor &Exec, const ModelSettings &Model,
                    const TrainSettings &Settings, unsigned Threads);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PROBE_FINDNAN_H
