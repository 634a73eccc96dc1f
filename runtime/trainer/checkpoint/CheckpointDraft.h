/// \file
/// A checkpoint that is being written.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINTDRAFT_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINTDRAFT_H

#include "runtime/trainer/checkpoint/Checkpoint.h"

#include <future>

namespace ingot::runtime {

/// Every replica makes the same calls. Unless the program is sharded, only the
/// first does anything.
///
/// Each replica that sees the file writes its own part, and the others send
/// theirs to the first. The system's cache of files is the copy of the state,
/// so that no process needs memory for one, and steps may go on while it is
/// flushed.
class CheckpointDraft {
public:
  /// \p Path, which only the first replica needs, lies within \p Folder, the
  /// run's as each names it. \p Notes come back in Content.Notes.
  CheckpointDraft(Executor &Exec, const std::filesystem::path &Folder,
                  const std::filesystem::path &Path, const RunFacts &Facts,
                  Metadata Notes);

  /// Whether all parts are on the disk, so that commit() will not wait.
  bool isFlushed() const;
  /// Adds the manifest, and replaces the file at the path in one step.
  void commit();

private:
  /// What precedes the elements of a part, and whose those are.
  struct Head {
    std::string Bytes;
    std::vector<const abi::Tensor *> Tensors;
    uint64_t PartSize = 0;
  };

  Head makeHead(unsigned Rank, Metadata Notes) const;
  void writePart(const Head &Own, unsigned Rank, unsigned Writer);
  void open(const std::filesystem::path &Folder,
            const std::filesystem::path &Path);
  /// Runs \p Work, and throws on every replica if it has failed on any.
  void together(const std::function<void()> &Work);
  File *file();

  Executor &Exec;
  Communicator &Job;
  bool IsSharded;
  std::vector<PartPlace> Parts;
  uint64_t ManifestStart = 0;
  /// The first replica's, and that of another which sees it.
  std::optional<AtomicFile> Whole;
  std::optional<File> Shared;
  std::future<void> Flush;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINTDRAFT_H
