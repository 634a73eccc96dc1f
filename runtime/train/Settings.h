/// \file
/// What the command line asks for.

#ifndef INGOT_RUNTIME_TRAIN_SETTINGS_H
#define INGOT_RUNTIME_TRAIN_SETTINGS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

/// What every command takes.
struct ModelSettings {
  std::vector<std::string> Assignments; ///< NAME=VALUE.
  std::vector<std::string> WeightFiles;
  std::vector<std::string> Fresh;
};

/// Whatever is left out comes from the checkpoint, or else from the model.
struct TrainSettings {
  std::string Out;
  bool Overwrite = false;
  bool Resume = false;
  bool FindNan = false;
  bool Profile = false;
  std::optional<uint64_t> Steps;
  std::optional<uint64_t> StopAfter;
  std::optional<uint64_t> Seed;
  std::optional<uint64_t> ValidateEvery;
  std::optional<uint64_t> SaveEvery;
  std::optional<uint64_t> Keep;
  std::optional<std::string> Best;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_SETTINGS_H
