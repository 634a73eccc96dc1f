/// \file
/// Finds out whether micro-batches can give what the whole batch gives.

#ifndef INGOT_COMPILER_TRAINING_STEP_MIXING_H
#define INGOT_COMPILER_TRAINING_STEP_MIXING_H

#include "compiler/training/step/Graph.h"

namespace ingot::step {

/// Where a model mixes samples, and then runs a layer on them.
struct Obstacle {
  mlir::Location Mixer, Layer;
  /// Whether the mixer is a batch norm.
  bool Norms;
};

/// What follows a mixer needs all samples at once. That is fine for a loss, but
/// a layer there would defeat `micro_batch`. This finds the first such layer
/// behind \p Roots, for parts that are multiples of \p Unit samples.
std::optional<Obstacle> findObstacle(const Model &Source, Elaboration &Run,
                                     mlir::ValueRange Roots, int64_t Unit);

/// Refuses the user's `micro_batch`, and names the ways forward.
[[noreturn]] void refuseSplit(const Model &Source, const Obstacle &Found);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_MIXING_H
