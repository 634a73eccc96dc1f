/// \file
/// One file that holds all that a run needs to go on.

#ifndef INGOT_RUNTIME_CHECKPOINT_CHECKPOINT_H
#define INGOT_RUNTIME_CHECKPOINT_CHECKPOINT_H

#include "runtime/checkpoint/RunFacts.h"
#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Executor.h"
#include "runtime/support/Error.h"

#include <cstdint>
#include <filesystem>

namespace ingot::runtime {

/// Raised whenever an older runtime would misread a checkpoint.
inline constexpr uint64_t CheckpointVersion = 1;

struct Checkpoint {
  RunFacts Facts;
  /// The optimizer's tensors too.
  Weights State;
};

class DamagedCheckpoint : public Error {
public:
  using Error::Error;
};

/// Replaces \p Path atomically. \p Notes come back in State.Notes. Every
/// replica calls it, and the first one writes.
void saveCheckpoint(Executor &Exec, const std::filesystem::path &Path,
                    const RunFacts &Facts, Metadata Notes);

/// Throws if the file is damaged or too new, or, naming the differences, if it
/// is not of \p Program's tensors, batches and fingerprint. Settings that do
/// not change what is learned may differ.
Checkpoint openCheckpoint(const abi::Program &Program,
                          const std::filesystem::path &Path);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_CHECKPOINT_H
