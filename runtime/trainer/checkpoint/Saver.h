/// \file
/// Takes a run's saves from the devices to the folder.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_SAVER_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_SAVER_H

#include "runtime/trainer/checkpoint/CheckpointDraft.h"
#include "runtime/trainer/checkpoint/RunOwner.h"

namespace ingot::runtime {

/// A sharded save has three stages, and steps run during the last two: the
/// replicas hand their parts to the system, those reach the disk, and the first
/// replica writes the weights from them. Any other save ends before save()
/// does.
///
/// Every replica makes the same calls, and only the first has an owner.
class Saver {
public:
  /// \p Newest is the step of the checkpoint that is there.
  Saver(Executor &Exec, RunFolder Home, RunOwner *Owner,
        std::optional<uint64_t> Newest)
      : Exec(Exec), Home(std::move(Home)), Owner(Owner), Newest(Newest) {}

  /// Each of these two first settles the save before.
  void save(const RunFacts &Facts, Metadata Notes);
  void saveFailure(const RunFacts &Facts, Metadata Notes);
  /// Takes a save as far as it goes without waiting.
  void poll();
  /// Takes it to its end.
  void settle();

  /// The last line of an error that ends the run.
  std::string describe() const;

private:
  /// Has the owner know if \p Write fails.
  void attempt(const std::function<void()> &Write);
  void commit(std::launch Publishes);

  Executor &Exec;
  RunFolder Home;
  RunOwner *Owner;
  std::optional<uint64_t> Newest;
  /// Of the save that has begun last.
  RunFacts Begun;
  std::optional<CheckpointDraft> Draft;
  std::future<void> Publishing;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_SAVER_H
