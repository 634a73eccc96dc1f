/// \file
/// What a forward pass depends on besides tensors and data, which weights carry
/// in their notes:
///
///     ingot.option.NAME, ingot.default.NAME   A number that it reads.
///     ingot.step, ingot.steps, ingot.seed     If it reads them.
///     ingot.forward.loss, .outputs            Its fingerprints.
///     ingot.forward.defined.NAME              The constants that -D gave.
///
/// A text option may be a path, and is never among them.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_FORWARD_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_FORWARD_H

#include "runtime/trainer/checkpoint/Weights.h"
#include "runtime/trainer/options/Options.h"

#include <optional>

namespace ingot::runtime {

struct ForwardScalars {
  uint64_t Seed = 0;
  uint64_t Step = 0;
  uint64_t Steps = 1;
};

/// The values of the flags `--seed`, `--step STEP/STEPS` and `--model-changed`.
struct ForwardFlags {
  std::optional<uint64_t> Seed, Step, Steps;
  bool ModelChanged = false;
};

/// The notes of weights that \p Program has trained.
Metadata describeForward(const abi::Program &Program, const Options &Values,
                         const ForwardScalars &Scalars);

/// A hash of what the validation score \p Name depends on, but for tensors,
/// data and the step.
uint64_t hashScoring(const abi::Program &Program, const Options &Values,
                     std::string_view Name);

/// For training that starts from \p Stored: sets the options that its forward
/// pass read, unless the user has set them or edited their defaults.
void inheritForward(const abi::Program &Program, const Weights &Stored,
                    Options &Values);

/// Sets the options, and gives the scalars, with which \p Program's evaluate
/// lists compute what they did when \p Stored was saved. Flags win. Throws if
/// that cannot be done, or if the model has changed in the loss and, with one,
/// in \p Output.
ForwardScalars restoreForward(const abi::Program &Program,
                              const Weights &Stored, const ForwardFlags &Flags,
                              Options &Values, const abi::Output *Output);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_FORWARD_H
