/// \file
/// The files that follow from a run's checkpoints: its weights, its best, and
/// the earlier checkpoints that it keeps. Only RunOwner calls what changes
/// them.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_HISTORY_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_HISTORY_H

#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/checkpoint/RunFolder.h"

namespace ingot::runtime {

/// checkpoint.ckpt or, if that is missing or damaged, the newest whole one of
/// the others. Reports each that is damaged, and throws if all are.
std::optional<Checkpoint> recoverCheckpoint(const RunFolder &Folder);

/// The whole checkpoint in \p Folder that was the best when \p From was saved.
std::optional<Checkpoint> findBest(const RunFolder &Folder,
                                   const Checkpoint &From);

/// Brings the weights and the best up to \p Newest, just saved.
void publish(const RunFolder &Folder, const Checkpoint &Newest);

/// Removes the earlier checkpoints past `--keep`, and the earlier bests that
/// none of the rest had.
void prune(const RunFolder &Folder, const RunFacts &Newest);

/// Makes \p From the newest checkpoint, and all else in the folder what it was
/// then. Whatever is of a later step, or does not follow from a checkpoint, is
/// set aside. False if the best weights of that time are gone.
bool restore(const RunFolder &Folder, const Checkpoint &From);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_HISTORY_H
