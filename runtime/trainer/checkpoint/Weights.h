/// \file
/// Loading a model's parameters and state.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTS_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTS_H

#include "runtime/engine/core/Executor.h"
#include "runtime/trainer/checkpoint/Transfer.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace ingot::runtime {

/// Stored tensors, each known to fit the program's tensor beside it.
using Assignments = std::vector<std::pair<const abi::Tensor *, StoredTensor>>;

struct Weights {
  Assignments Tensors;
  Metadata Notes;
};

/// The section of the notes that are those of the checkpoint beside the
/// weights.
inline constexpr const char *RunNotes = "ingot-run.";

/// Whether weights files hold the tensor.
bool isWeight(const abi::Tensor &Tensor);

/// The values of the flags of these names.
struct WeightFlags {
  std::vector<std::string> Weights, Fresh, Unused;
};

/// The names of the weights that the globs of `--fresh` match.
std::set<std::string> findFresh(const abi::Program &Program,
                                const WeightFlags &Flags);

/// Finds each of the program's other weights in the sources of `--weights` (see
/// WeightSource.h), of which later ones win. Throws if any is missing or does
/// not fit, or if the model misses a tensor that they have. With no source the
/// result is empty.
///
/// If the flags show the model to be another than the one that the weights came
/// from, the notes say nothing of that one's fingerprint or run.
Weights openWeights(const abi::Program &Program, const WeightFlags &Flags);

/// Tells the other replicas the notes and which tensors the first has opened.
/// The elements stay with it until uploadTensor().
void shareWeights(Executor &Exec, Weights &Stored);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTS_H
