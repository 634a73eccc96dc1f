/// \file
/// The training loop.

#ifndef INGOT_RUNTIME_TRAIN_LOOP_H
#define INGOT_RUNTIME_TRAIN_LOOP_H

#include "runtime/checkpoint/RunFacts.h"
#include "runtime/checkpoint/RunFolder.h"
#include "runtime/core/Executor.h"
#include "runtime/data/Splits.h"
#include "runtime/profile/Profiler.h"
#include "runtime/report/MetricsLog.h"
#include "runtime/report/Progress.h"
#include "runtime/train/Criterion.h"
#include "runtime/train/Stepper.h"

#include <optional>
#include <string>

namespace ingot::runtime {

/// Steps, validates, logs and saves, from where \p Facts says the run is. Where
/// the device allows, the next step runs while this one is logged. Every
/// replica runs the same loop, and only the first writes.
class Loop {
public:
  Loop(Executor &Exec, Stepper &Model, const Splits &Data,
       const RunFolder &Folder, RunFacts Facts, Learned Notes);

  /// Goes on to the end of the run, to step \p StopAfter or to a signal, and
  /// saves there. Returns the last line that it logged.
  std::string run(std::optional<uint64_t> StopAfter, bool Profile = false);

private:
  bool isDue(uint64_t Step, uint64_t Interval) const;
  bool validatesAfter(uint64_t Step) const;
  bool savesAfter(uint64_t Step) const;
  /// Whether the step after those queued may start now.
  bool mayQueue(uint64_t Last) const;
  /// Fills the device's queue, and then finishes and logs the oldest step in
  /// it. False if there is none.
  bool step(uint64_t Last);
  [[noreturn]] void stopAt(const StepRecord &Failed);
  void validateAndSave();
  void validate(const Dataset &Set);
  void save();
  void replaceCheckpoint();
  std::string describeCheckpoint() const;

  Executor &Exec;
  Stepper &Model;
  const Splits &Data;
  const RunFolder &Folder;
  RunFacts Facts;
  /// Facts.Batches, plus the steps in flight.
  uint64_t Queued;
  /// Whether the replicas have agreed to queue no more.
  bool Stopping = false;
  Learned Notes;
  Criterion Best;
  std::optional<MetricsLog> Log;
  Progress Display;
  std::optional<profile::Profiler> Timing;
  /// The step of the checkpoint in the folder.
  std::optional<uint64_t> SavedAt;
  /// The step of the best checkpoint, if this loop has written it.
  std::optional<uint64_t> BestAt;
};

/// Writes weights.safetensors and, where they apply, trained.safetensors and
/// ema.safetensors.
void saveLastWeights(Executor &Exec, const RunFolder &Folder,
                     const Learned &Notes);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_LOOP_H
