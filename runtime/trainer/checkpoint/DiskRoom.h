/// \file
/// Whether the disk will hold what a run saves.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_DISKROOM_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_DISKROOM_H

#include "runtime/trainer/checkpoint/RunFacts.h"
#include "runtime/trainer/checkpoint/RunFolder.h"

namespace ingot::runtime {

struct SavesAhead {
  uint64_t Count;
  /// Whether the run keeps its best too, and whether it has saved before.
  bool KeepsBest, GoesOn;
};

/// Throws unless \p Folder has room for the most that the run holds at once.
void checkDiskRoom(const abi::Program &Program, const RunFacts &Facts,
                   const RunFolder &Folder, SavesAhead Saves);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_DISKROOM_H
