/// \file
/// Reads the settings that change speed and memory.

#ifndef INGOT_FRONTEND_RECIPE_TUNING_H
#define INGOT_FRONTEND_RECIPE_TUNING_H

#include "frontend/recipe/Settings.h"

namespace ingot::frontend {

/// \p MicroBatch, if given, takes the place of that setting.
Tuning readTuning(Settings &Train, int64_t Batch,
                  std::optional<int64_t> MicroBatch);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_TUNING_H
