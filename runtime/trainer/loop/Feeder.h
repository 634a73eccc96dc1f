/// \file
/// Feeds batches to a program and reads back what it measured.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_FEEDER_H
#define INGOT_RUNTIME_TRAINER_LOOP_FEEDER_H

#include "runtime/engine/core/Step.h"
#include "runtime/io/data/Prefetcher.h"
#include "runtime/support/Error.h"
#include "runtime/trainer/checkpoint/Weights.h"
#include "runtime/trainer/log/Scores.h"
#include "runtime/trainer/loop/Formula.h"
#include "runtime/trainer/loop/Lengths.h"
#include "runtime/trainer/options/Options.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ingot::runtime {

namespace profile {
class Profiler;
} // namespace profile

/// A sample cannot be read, or has an index that fails a check. The model and
/// the optimizer are as the step before it left them.
class BadData : public Error {
public:
  using Error::Error;

  /// Otherwise a file has changed, which the user has yet to say is meant.
  bool NeedsMending = true;
};

/// Throws if the program cannot score a validation set of that many samples.
void checkScorable(const abi::Program &Program, uint64_t Samples);

/// Runs the steps of training and of validation on the samples of a set.
class Feeder {
public:
  using Clock = std::chrono::steady_clock;

  /// Initializes the model and the optimizer, with \p Stored in place of
  /// initial values.
  Feeder(Executor &Exec, const Options &Values, uint64_t Seed, uint64_t Steps,
         const Assignments &Stored);

  /// Whether the device can take another step before one is finished.
  bool hasRoom() const { return Model.hasRoom(); }

  /// Fetches the batch of the step that follows \p Batches earlier ones, and
  /// times that step from \p Start. Steps come in order, from one set. If a
  /// stop signal has come, the batch may be incomplete.
  void stageStep(const Dataset &Set, uint64_t Batches, Clock::time_point Start);
  /// Queues that step. All or none go through \p Timing.
  void submitStep(profile::Profiler *Timing = nullptr);
  /// Waits for the oldest step in the queue. Allocates nothing. The record's
  /// means last until the next call.
  StepRecord finishStep();
  /// Waits for what is queued behind a step that has failed, or in a validation
  /// that is given up. None of that changes anything.
  void drain();

  /// `step`: the updates made so far. No step may be in the queue.
  uint64_t updates();
  void setUpdates(uint64_t Count);

  /// From now on, remembers the loader's last \p Count reads.
  void keepReads(size_t Count) { KeptReads = Count; }
  /// What the loader's threads have lately done for steps that were timed.
  std::vector<Prefetcher::Read> recentReads();

  /// Whether a finished step has refused to update because of its gradient.
  /// Steps queued behind it change nothing either.
  bool gradientFailed() const { return Model.gradientFailed(); }
  /// What went wrong in \p Record, the step that did so.
  std::string describeGradient(const StepRecord &Record) const;

  /// Is called after each batch, on every replica, with any
  /// BadData that this one has met, and whether the batch was the last. Says
  /// whether to go on.
  using Referee =
      std::function<bool(const std::optional<BadData> &Failure, bool IsLast)>;
  /// Scores each sample once, on one of the replicas, and gives them all the
  /// result, or null if \p GoesOn ends it. No step may be in the queue.
  const Scores *validate(const Dataset &Set, const Referee &GoesOn);
  /// Of the samples that it scored, in any order.
  uint64_t validationHash() const { return SampleHash; }

private:
  /// What the host remembers of a batch that the device has.
  struct Flight {
    const Dataset *Set = nullptr;
    /// The positions in the set's stream that a failed check's rows stand for.
    uint64_t First = 0;
    uint64_t Count = 0;
    Clock::time_point QueuedAt = {};
    Clock::duration Waited = {};
  };

  struct Total {
    const abi::Mean *Mean;
    const abi::Tensor *SumReport;
    const abi::Tensor *CountReport;
    Formula OfStep, OfSet;
    double Sum = 0;
    double Count = 0;
  };

  /// Stages \p Filled rows from position \p First of the set's stream: \p Real
  /// samples, and then copies of the last. Gives the staged inputs, or null if
  /// a stop signal has cut that short.
  const std::byte *stageBatch(Prefetcher &From, uint64_t First, uint64_t Real,
                              uint64_t Filled);
  void remember(const Flight &Batch);
  /// Queues lists for \p Rows rows, on the samples from position \p First up to
  /// \p End.
  void queueEvaluation(Prefetcher &From, uint64_t First, uint64_t End,
                       uint64_t Rows);
  /// Gives how many samples it has staged.
  uint64_t stageEvaluation(Prefetcher &From, uint64_t First, uint64_t Real,
                           uint64_t Filled);
  void finishEvaluation();
  void sumTotalsOverReplicas();
  /// Fetches the reports of the oldest batch, and adds them to the totals.
  const Flight &finishBatch();
  Formula &formulaOf(Total &Own) { return Validating ? Own.OfSet : Own.OfStep; }
  /// Turns the totals into Means, and resets them.
  const Scores &takeMeans(uint64_t SampleCount);

  std::string describeCheck(const Flight &Batch) const;

  Executor &Exec;
  Step Model;
  Lengths Lists;
  uint64_t Seed;
  uint64_t Steps;
  uint64_t BatchSize;
  /// This replica's rows of each batch.
  uint64_t ShareSize;
  uint64_t ShareStart;
  const abi::Tensor &Rate;
  const abi::Tensor &GradNorm;
  /// Null without loss scaling.
  const abi::Tensor *LossScale;
  const abi::Tensor *Skipped;

  std::vector<Total> Totals;
  Scores Means;
  bool Validating = false;
  /// Whether evaluate lists gather weights, so that all replicas run each.
  bool ScoresTogether;
  /// The first fault of this validation, and whether that or a signal has ended
  /// it.
  std::optional<BadData> Spoilt;
  bool IsCutShort = false;
  uint64_t SampleHash = 0;
  std::optional<Prefetcher> Training;
  size_t KeptReads = 0;
  Flight Staged;
  Clock::time_point StagedAt;
  /// A ring as deep as the device, indexed by the step's counts.
  std::vector<Flight> Flights;
  Clock::time_point LastStepEnd;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_FEEDER_H
