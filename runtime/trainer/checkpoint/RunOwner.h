/// \file
/// The one writer of a run's folder. Its rule: nothing is removed or replaced
/// until what succeeds it is whole on disk.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNOWNER_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNOWNER_H

#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/checkpoint/FolderLock.h"
#include "runtime/trainer/checkpoint/RunFolder.h"
#include "runtime/trainer/log/MetricsLog.h"

namespace ingot::runtime {

/// Only the first replica has one. It keeps other runs out for as long as it
/// lives. A folder that it had to create, and that stays empty, goes again.
///
/// A checkpoint is the unit of saving: every other file of weights is written
/// from one, so a process that is killed at any point leaves a folder that the
/// next can complete. One of begin(), goOn() and branch() comes first.
class RunOwner {
public:
  /// Completes a replacement that was cut short, and changes nothing else.
  RunOwner(RunFolder Home, std::string Origin);
  RunOwner(const RunOwner &) = delete;
  RunOwner &operator=(const RunOwner &) = delete;
  ~RunOwner();

  const RunFolder &home() const { return Home; }
  /// Where the run writes: home().next() until it has replaced another.
  const RunFolder &folder() const { return Work; }
  bool isReplacing() const { return Work.path() != Home.path(); }

  /// Starts at step 0. With \p Replace, a run that is there stays as it is
  /// until the first save.
  void begin(bool Replace);
  /// Goes on from one of the folder's checkpoints. This and the next give
  /// whether the best weights up to there are still at hand.
  bool goOn(const Checkpoint &From);
  /// Goes on from a copy of any checkpoint, in place of a run that is there.
  bool branch(const Checkpoint &From);

  /// Drops the lines after the step that the run goes on from.
  void openLog(const RunFacts &Facts);
  MetricsLog &log() { return Log.value(); }

  /// Gives the path for the checkpoint that has \p Facts.
  std::filesystem::path beginSave(const RunFacts &Facts);
  /// If that could not be written.
  void abandonSave();
  /// Once it is there, brings all other files up to it. Unless the run is
  /// replacing one, another thread may do so while this one only logs.
  void finishSave(const RunFacts &Facts);
  /// The path for a state that is no better than the last save, and so replaces
  /// none.
  std::filesystem::path beginFailure();

private:
  void sweep();
  void stage();
  void commit();
  void finishReplacing();

  RunFolder Home, Work;
  std::string Origin;
  bool Created;
  std::optional<FolderLock> Lock;
  std::optional<MetricsLog> Log;
};

/// The last line of an error that ends a run, whose newest checkpoint is of
/// \p Step.
std::string describeStop(const RunFolder &Folder, std::optional<uint64_t> Step);
/// The same, for what \p Folder holds.
std::string describeNewest(const RunFolder &Folder);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_RUNOWNER_H
