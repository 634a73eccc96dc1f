/// \file
/// Loading and saving a model's parameters and state.

#ifndef INGOT_RUNTIME_CHECKPOINT_WEIGHTS_H
#define INGOT_RUNTIME_CHECKPOINT_WEIGHTS_H

#include "runtime/checkpoint/Transfer.h"
#include "runtime/core/Executor.h"

#include <filesystem>
#include <span>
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

/// Whether weights files hold the tensor.
bool isWeight(const abi::Tensor &Tensor);

/// Finds each of the program's weights in \p Paths (see WeightSource.h), of
/// which later ones win, except those that the globs in \p Fresh match. Throws
/// if any is missing or does not fit, and tells the user of tensors that are
/// not used. With no paths the result is empty.
Weights openWeights(const abi::Program &Program,
                    std::span<const std::string> Paths,
                    std::span<const std::string> Fresh);

/// Tells the other replicas the notes and which tensors the first has opened.
/// The elements stay with it until uploadTensor().
void shareWeights(Executor &Exec, Weights &Stored);

/// Averaged is All, with averages in place of the parameters that have one.
enum class WeightSet : uint8_t { All, Trained, Averaged };

/// Does nothing on any replica but the first.
void saveWeights(Executor &Exec, const std::filesystem::path &Path,
                 WeightSet Which, Metadata Notes);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_WEIGHTS_H
