/// \file
/// What a run starts from. Every replica calls these and gets the same.

#ifndef INGOT_RUNTIME_TRAIN_LOADING_H
#define INGOT_RUNTIME_TRAIN_LOADING_H

#include "runtime/checkpoint/RunFolder.h"
#include "runtime/checkpoint/Weights.h"
#include "runtime/data/Splits.h"
#include "runtime/train/Settings.h"

namespace ingot::runtime {

/// Whether \p Path exists where the first replica looks.
bool firstFinds(Communicator &Job, const std::filesystem::path &Path);

/// Those of `--weights`.
Weights givenWeights(Executor &Exec, const ModelSettings &Model);
/// That of the newest checkpoint that is not damaged.
Weights savedState(Executor &Exec, const RunFolder &Folder);

/// Throws if the replicas see different data.
Splits loadSameSplits(Executor &Exec, Readers &Source);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_LOADING_H
