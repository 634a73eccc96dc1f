/// \file
/// A run's set of weights: one safetensors file or, if that would be large,
/// shards with an index. Each function takes the path that the one file would
/// have.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTFILES_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTFILES_H

#include "runtime/io/formats/Safetensors.h"

#include <functional>

namespace ingot::runtime {

/// The most bytes of tensors in one file, unless it has only one.
uint64_t weightFileLimit();

/// What a reader opens: \p Path, unless there is only an index.
std::filesystem::path entryOf(const std::filesystem::path &Path);
/// All that exist, the entry first, with shards that a killed process has left.
std::vector<std::filesystem::path> filesOf(const std::filesystem::path &Path);

/// Replaces the set in one step. Shards have \p Step in their names, so that
/// those of the old index stay whole until the new one is there.
void saveWeights(const TensorFile &Content, const std::filesystem::path &Path,
                 uint64_t Step);
TensorFile openSaved(const std::filesystem::path &Path);

/// Joins the files that \p Index names, which \p Open gives. Errors call it
/// \p Name.
TensorFile
joinShards(const SharedBytes &Index, const std::string &Name,
           const std::function<TensorFile(const std::string &)> &Open);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTFILES_H
