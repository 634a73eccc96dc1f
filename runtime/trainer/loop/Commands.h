/// \file
/// The executable's commands. Each returns its text for standard output. Every
/// replica runs them, and only the first opens weights and the run's folder.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_COMMANDS_H
#define INGOT_RUNTIME_TRAINER_LOOP_COMMANDS_H

#include "runtime/engine/core/Executor.h"
#include "runtime/trainer/loop/Settings.h"

#include <string>

namespace ingot::runtime {

struct Outcome {
  std::string Text;
  /// The signal that stopped the run before its end, or 0.
  int Signal = 0;
};

Outcome train(Executor &Exec, const ModelSettings &Model,
              const TrainSettings &Settings);

std::string evaluate(Executor &Exec, const ModelSettings &Model);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_COMMANDS_H
