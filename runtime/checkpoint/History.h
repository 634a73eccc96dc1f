/// \file
/// The checkpoints that a run keeps besides its newest. Only the replica that
/// has claimed the folder calls these.

#ifndef INGOT_RUNTIME_CHECKPOINT_HISTORY_H
#define INGOT_RUNTIME_CHECKPOINT_HISTORY_H

#include "runtime/checkpoint/Checkpoint.h"
#include "runtime/checkpoint/RunFolder.h"

namespace ingot::runtime {

/// Opens the newest checkpoint that is not damaged, and reports each that is.
/// An earlier one then takes the newest's place.
Checkpoint recoverCheckpoint(const abi::Program &Program,
                             const RunFolder &Folder);

/// Leaves the last \p Count of the earlier checkpoints from before \p Step.
void pruneCheckpoints(const RunFolder &Folder, uint64_t Step, uint64_t Count);

/// Replaces \p Copy atomically. Where the file system has hard links, that
/// takes neither time nor space.
void copyCheckpoint(const std::filesystem::path &Original,
                    const std::filesystem::path &Copy);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_HISTORY_H
