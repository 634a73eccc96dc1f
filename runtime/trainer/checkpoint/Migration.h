/// \file
/// Brings a checkpoint of version 1 up to today's, as it is loaded.
///
/// Its fingerprint was a hash of that release's ops, and means nothing now.
/// What stands in for it is the model's text, which its run keeps in the
/// origin.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_MIGRATION_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_MIGRATION_H

#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/checkpoint/RunFolder.h"

#include <functional>

namespace ingot::runtime {

/// Adds the notes that \p Stored lacks, from its own and from its run's log.
void migrate(Checkpoint &Stored);

/// Notes that a safetensors file is of that release, if it is and no checkpoint
/// has said more.
void migrateWeights(const SharedBytes &File, Metadata &Notes);

/// Adds to \p Tensors the averages of state, which start as the state itself.
void supplyAverages(const abi::Program &Program, const Checkpoint &Stored,
                    std::map<std::string, StoredTensor> &Tensors);

/// describeModel() for the text beside \p Stored, or nothing if there is none.
/// An executable has no compiler, so this throws unless that text is its own or
/// compileStoredText() has seen it.
Metadata recoverModel(const abi::Program &Program, const Checkpoint &Stored);

/// Gives the program, with no commands, that an origin's text makes today.
using OriginCompiler =
    std::function<std::optional<abi::Program>(std::string_view Origin)>;

/// If \p Folder has checkpoints that need it, leaves in the environment what
/// recoverModel() wants, for the executable that this process becomes.
void compileStoredText(const RunFolder &Folder, const OriginCompiler &Compile);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_MIGRATION_H
