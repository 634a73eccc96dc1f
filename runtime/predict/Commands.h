/// \file
/// The commands that use a trained model. They run in one process, whatever the
/// replicas, and read no training data.

#ifndef INGOT_RUNTIME_PREDICT_COMMANDS_H
#define INGOT_RUNTIME_PREDICT_COMMANDS_H

#include "runtime/abi/program.pb.h"
#include "runtime/core/Device.h"
#include "runtime/predict/Settings.h"
#include "runtime/train/Settings.h"

#include <functional>
#include <string>

namespace ingot::runtime {

/// What both commands start from.
struct TrainedModel {
  const abi::Program &Program;
  const ModelSettings &Settings;
  std::function<std::unique_ptr<Device>(const abi::Program &)> MakeDevice;
};

void predict(const TrainedModel &Model, const PredictSettings &Settings);

/// Passes \p Print the result piece by piece, as it is made.
void generate(const TrainedModel &Model, const GenerateSettings &Settings,
              const std::function<void(const std::string &)> &Print);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_PREDICT_COMMANDS_H
