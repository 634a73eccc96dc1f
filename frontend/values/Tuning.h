/// \file
/// The settings that change speed and memory, and never what is learned.

#ifndef INGOT_FRONTEND_VALUES_TUNING_H
#define INGOT_FRONTEND_VALUES_TUNING_H

#include "dialects/nn/Ops.h"
#include "frontend/syntax/Source.h"

namespace ingot::frontend {

/// How the samples of one update are dealt out.
struct BatchSplit {
  int64_t Replicas = 1;
  /// The rows of each input: one replica's. 0 until the `train` block has given
  /// the batch.
  int64_t Rows = 0;
  /// The rows that the model sees at once.
  int64_t MicroBatch = 0;

  int64_t batch() const { return Replicas * Rows; }
  int64_t parts() const { return (Rows + MicroBatch - 1) / MicroBatch; }
  /// Among replicas or into micro-batches.
  bool isSplit() const { return MicroBatch < batch(); }
};

/// The constants of nn.update_scale. These defaults are PyTorch's, but for the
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
  std::optional<int64_t> Memory, HostMemory;
  nn::Sharding Shard = nn::Sharding::Auto;
  nn::Offload Offload = nn::Offload::Auto;
  /// Alone among these, NarrowMoments does change what is learned.
  bool PlainAttention = false, NarrowMoments = false;
  BatchSplit Split;
  /// Where `micro_batch` is, if the user gave it.
  std::optional<Span> MicroBatch;
  /// The line that a refusal of the budget points at.
  Span Where;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_TUNING_H
