/// \file
/// The settings that change speed and memory, and never what is learned.

#ifndef INGOT_FRONTEND_STEP_TUNING_H
#define INGOT_FRONTEND_STEP_TUNING_H

#include "frontend/step/Settings.h"

namespace ingot::frontend {

/// The constants of nn.verdict. These defaults are PyTorch's, but for the
/// floor, which it lacks.
struct LossScaling {
  double Initial = 65536, Growth = 2, Backoff = 0.5;
  int64_t Interval = 2000;
  double Floor = 1;
};

struct Tuning {
  nn::Precision Precision = nn::Precision::F32;
  nn::Recompute Recompute = nn::Recompute::Auto;
  std::optional<LossScaling> Scaling;
  std::optional<int64_t> Memory;
  bool Shard = false, PlainAttention = false;
  BatchSplit Split;
  /// Where `micro_batch` is, if the user gave it.
  std::optional<Span> MicroBatch;
  /// The line that a refusal of the budget points at.
  Span Where;
};

Tuning readTuning(Settings &Train, int64_t Batch);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_TUNING_H
