/// \file
/// The names of the files in a run's folder. RunOwner changes them.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFOLDER_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFOLDER_H

#include <filesystem>
#include <vector>

namespace ingot::runtime {

class RunFolder {
public:
  using Paths = std::vector<std::filesystem::path>;

  explicit RunFolder(std::filesystem::path Path) : Path(std::move(Path)) {}
  /// The folder that \p File lies in.
  static RunFolder around(const std::filesystem::path &File);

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
  std::filesystem::path lock() const { return Path / "ingot.lock"; }
  /// Holds the step of a save that has begun and not ended.
  std::filesystem::path saving() const { return Path / "ingot.saving"; }

  /// An earlier checkpoint than the newest.
  std::filesystem::path checkpoint(uint64_t Step) const;
  /// The checkpoint that was the best when one of those was saved.
  std::filesystem::path bestCheckpoint(uint64_t Step) const;
  /// The steps of those that the folder holds, in ascending order.
  std::vector<uint64_t> earlierSteps() const { return stepsOf("checkpoint"); }
  std::vector<uint64_t> earlierBestSteps() const { return stepsOf("best"); }

  /// A run that is to replace this one has these three names in turn: until it
  /// has saved, while this one's files go, and while its own take their place.
  RunFolder next() const { return RunFolder(Path / "ingot-next"); }
  RunFolder ready() const { return RunFolder(Path / "ingot-ready"); }
  RunFolder arriving() const { return RunFolder(Path / "ingot-arriving"); }

  /// The checkpoints that exist, but for failure(). checkpoint() is first.
  Paths checkpoints() const;
  /// The entries of the sets of weights that exist. See WeightFiles.h.
  Paths weightFiles() const;
  /// All that a step or a save writes, whether or not it exists.
  Paths results() const;
  /// Those, the origin and TensorBoard's files.
  Paths ownFiles() const;

  /// Whether any result has something in it.
  bool holdsRun() const;

private:
  std::vector<uint64_t> stepsOf(std::string_view Stem) const;

  std::filesystem::path Path;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNFOLDER_H
