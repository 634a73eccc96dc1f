/// \file
/// The folder that a run writes to.

#ifndef INGOT_RUNTIME_CHECKPOINT_RUNFOLDER_H
#define INGOT_RUNTIME_CHECKPOINT_RUNFOLDER_H

#include "runtime/support/File.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace ingot::runtime {

/// Keeps other runs out of a folder for as long as it lives. A folder that it
/// had to create, and that stays empty, is removed again.
class RunFolder {
public:
  /// Unless \p Claim, it only knows the names: that is for replicas that write
  /// nothing, whose hosts may not have the folder.
  explicit RunFolder(std::filesystem::path Path, bool Claim = true);
  RunFolder(const RunFolder &) = delete;
  RunFolder &operator=(const RunFolder &) = delete;
  ~RunFolder();

  const std::filesystem::path &path() const { return Path; }
  std::filesystem::path checkpoint() const { return Path / "checkpoint.ckpt"; }
  std::filesystem::path weights() const { return Path / "weights.safetensors"; }
  std::filesystem::path trained() const { return Path / "trained.safetensors"; }
  std::filesystem::path best() const { return Path / "best.safetensors"; }
  std::filesystem::path ema() const { return Path / "ema.safetensors"; }
  std::filesystem::path bestCheckpoint() const { return Path / "best.ckpt"; }
  std::filesystem::path metrics() const { return Path / "metrics.jsonl"; }
  std::filesystem::path origin() const { return Path / "ingot-origin.json"; }
  std::filesystem::path profile() const { return Path / "profile.json"; }
  std::filesystem::path trace() const { return Path / "trace.json"; }
  /// The state that a step with no finite loss or gradient started from.
  std::filesystem::path failure() const { return Path / "failure.ckpt"; }

  /// An earlier checkpoint than the newest.
  std::filesystem::path checkpoint(uint64_t Step) const;
  /// The steps of those that the folder holds, in ascending order.
  std::vector<uint64_t> earlierSteps() const;
  /// A hard link on its way to another name.
  static constexpr const char *LinkName = "checkpoint.link";

  /// All of those files, whether or not they exist, and TensorBoard's.
  std::vector<std::filesystem::path> ownFiles() const;

  /// Whether any that a step or a save writes has something in it.
  bool holdsRun() const;

  /// Removes those, and no others. A new run replaces the rest as it starts.
  void clear();

private:
  std::vector<std::filesystem::path> results() const;

  std::filesystem::path Path;
  bool Created = false;
  std::optional<File> Lock;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_RUNFOLDER_H
