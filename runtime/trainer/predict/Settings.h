/// \file
/// What the command line asks of `predict` and `generate`.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_SETTINGS_H
#define INGOT_RUNTIME_TRAINER_PREDICT_SETTINGS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

struct PredictSettings {
  std::string Output; ///< Empty for the model's only one.
  /// NAME=FILE, or a FILE for all inputs that have no other.
  std::vector<std::string> Inputs;
  std::string Path;
};

struct GenerateSettings {
  std::string Output; ///< Empty for the first that suits.
  std::optional<std::string> Prompt;
  std::optional<std::string> Ids;
  uint64_t Count = 200;
  double Temperature = 1;
  uint64_t TopK = 0; ///< 0 for all.
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_SETTINGS_H
