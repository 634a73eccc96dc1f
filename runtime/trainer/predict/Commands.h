/// \file
/// The commands that use a trained model. They run in one process, whatever the
/// replicas, and read no training data.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_COMMANDS_H
#define INGOT_RUNTIME_TRAINER_PREDICT_COMMANDS_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/core/Device.h"
#include "runtime/trainer/loop/Settings.h"
#include "runtime/trainer/predict/Settings.h"

#include <functional>
#include <string>

namespace ingot::runtime {

/// What both commands start from.
struct TrainedModel {
  const abi::Program &Program;
  const ModelSettings &Settings;
  DeviceMaker MakeDevice;
};

void predict(const TrainedModel &Model, const PredictSettings &Settings);

/// Passes \p Print the result piece by piece, as it is made.
void generate(const TrainedModel &Model, const GenerateSettings &Settings,
              const std::function<void(const std::string &)> &Print);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_COMMANDS_H
