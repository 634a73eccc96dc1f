/// \file
/// The training loop.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_LOOP_H
#define INGOT_RUNTIME_TRAINER_LOOP_LOOP_H

#include "runtime/trainer/checkpoint/Saver.h"
#include "runtime/trainer/log/Progress.h"
#include "runtime/trainer/loop/Criterion.h"
#include "runtime/trainer/loop/Feeder.h"
#include "runtime/trainer/loop/Loading.h"
#include "runtime/trainer/profile/Profiler.h"

#include <optional>
#include <string>

namespace ingot::runtime {

/// Steps, validates, logs and saves, from where \p Start says the run is. Where
/// the device allows, the next step runs while this one is logged. Every
/// replica runs the same loop, and only the first has an \p Owner and writes.
///
/// Whatever one replica meets that ends the run, a signal or a fault, it tells
/// the others before the next batch is submitted. So all stop at one step,
/// with a state that can be saved.
class Loop {
public:
  Loop(Executor &Exec, Feeder &Model, const RunStart &Start, RunFolder Home,
       RunOwner *Owner);

  /// Goes on to the end of the run, to step \p StopAfter or to a signal, and
  /// saves there. Gives that signal, or 0. After a fault it saves if it can,
  /// and throws.
  int run(std::optional<uint64_t> StopAfter, bool Profile);

private:
  using Clock = Progress::Clock;

  void advance(uint64_t Last, bool Profile);
  bool isDue(uint64_t Step, uint64_t Interval) const;
  bool validatesAfter(uint64_t Step) const;
  /// Whether the step after those queued may start now.
  bool mayQueue(uint64_t Last) const;
  /// Fills the device's queue, and then finishes and logs the oldest step in
  /// it. False if there is none.
  bool step(uint64_t Last);
  /// Makes an error in \p Write this replica's reason to stop.
  void log(const auto &Write);
  /// Shares each replica's reasons to stop or to save.
  void confer();
  bool isStopping() const { return Signal != 0 || !Failure.empty(); }
  bool isClockDue();
  [[noreturn]] void stopAtGradient(const StepRecord &Failed);
  void validateAndSave();
  /// Gives whether the weights are the best so far.
  bool validate(const Dataset &Set);

  /// Whether the checkpoint lacks something.
  bool hasNews() const;
  Metadata takeNotes();
  void save(bool Interim);
  void saveCutShort();
  void sayHowItEnded();

  Executor &Exec;
  Feeder &Model;
  const RunStart &Start;
  RunFolder Home;
  RunOwner *Owner;
  RunFacts Facts;
  /// Those of the newest checkpoint, which may still be on its way.
  std::optional<RunFacts> Saved;
  Saver Saves;
  uint64_t ValidateEvery, SaveEvery;
  /// Facts.Batches, plus the steps in flight.
  uint64_t Queued;
  Criterion Best;
  Progress Display;
  std::optional<profile::Profiler> Timing;

  /// What this replica has met and not yet shared.
  std::string OwnFailure;
  bool OwnDataFailed = false;
  /// What the replicas have agreed on.
  int Signal = 0;
  std::string Failure;
  bool SavesByClock = false;

  Clock::time_point LastSave = Clock::now(), LastLook = LastSave;
  Clock::duration SaveTook{};
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_LOOP_H
