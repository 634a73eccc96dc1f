/// \file
/// What the command line asks for.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_SETTINGS_H
#define INGOT_RUNTIME_TRAINER_LOOP_SETTINGS_H

#include "runtime/trainer/checkpoint/Forward.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

/// What every command takes.
struct ModelSettings {
  std::vector<std::string> Assignments; ///< NAME=VALUE.
  WeightFlags Loading;
  ForwardFlags Forward; ///< `train` takes only the seed.
  bool NewData = false;
};

/// Whatever is left out comes from the checkpoint, or else from the model.
struct TrainSettings {
  std::string Out;
  bool Overwrite = false;
  bool Resume = false;
  std::optional<std::string> ResumeFrom;
  bool DataChanged = false;
  bool FindNan = false;
  bool Profile = false;
  std::optional<uint64_t> Steps;
  std::optional<uint64_t> StopAfter;
  std::optional<uint64_t> ValidateEvery;
  std::optional<uint64_t> SaveEvery;
  std::optional<double> SaveMinutes;
  std::optional<uint64_t> Keep;
  std::optional<uint64_t> Patience;
  std::optional<std::string> Best;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_SETTINGS_H
