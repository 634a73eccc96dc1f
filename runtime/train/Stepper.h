/// \file
/// Feeds batches to a program and reads back what it measured.

#ifndef INGOT_RUNTIME_TRAIN_STEPPER_H
#define INGOT_RUNTIME_TRAIN_STEPPER_H

#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Options.h"
#include "runtime/data/Prefetcher.h"
#include "runtime/report/Scores.h"
#include "runtime/support/Error.h"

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
};

/// The host's side of the protocol in abi/Names.h.
class Stepper {
public:
  using Clock = std::chrono::steady_clock;

  /// Initializes the model and the optimizer, with \p Stored in place of
  /// initial values.
  Stepper(Executor &Exec, const Options &Values, uint64_t Seed, uint64_t Steps,
          const Assignments &Stored);

  /// Whether the device can take another step before one is finished.
  bool hasRoom() const { return Queued - Finished < Flights.size(); }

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
  bool gradientFailed() const;
  /// What went wrong in \p Record, the step that did so.
  std::string describeGradient(const StepRecord &Record) const;

  /// Is called after each batch, on every replica, with the message of any
  /// BadData that this one has met, and whether the batch was the last. Says
  /// whether to go on.
  using Referee = std::function<bool(std::string Failure, bool IsLast)>;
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
    double Sum = 0;
    int64_t Count = 0;
  };

  const abi::Tensor &control(const char *Name) const;
  const abi::Tensor &report(std::string_view Name) const;
  const abi::Tensor *optionalReport(std::string_view Name) const;
  template <typename T>
  T reported(const abi::Tensor &Report) const;

  void initialize(const Assignments &Stored);
  /// Stages \p Filled rows from position \p First of the set's stream: \p Real
  /// samples, and then copies of the last. Gives the staged inputs, or null if
  /// a stop signal has cut that short.
  const std::byte *stageBatch(Prefetcher &From, uint64_t First, uint64_t Real,
                              uint64_t Filled);
  Stream streamOf(uint64_t Limit) const;
  void remember(const Flight &Batch);
  /// Queues this replica's samples of the batch at position \p Start.
  void queueEvaluation(Prefetcher &From, uint64_t Start);
  void finishEvaluation();
  void sumTotalsOverReplicas();
  /// Fetches the reports of the oldest batch, and adds them to the totals.
  const Flight &finishBatch();
  const abi::CommandList &evaluationFor(uint64_t Remaining) const;
  /// Turns the totals into Means, and resets them.
  const Scores &takeMeans(uint64_t SampleCount);

  bool checkFailed() const;
  /// \p Batch is null outside a batch.
  std::string describeCheck(const Flight *Batch) const;

  Executor &Exec;
  uint64_t Seed;
  uint64_t Steps;
  uint64_t BatchSize;
  /// This replica's rows of each batch.
  uint64_t ShareSize;
  uint64_t ShareStart;
  /// The controls that are the same for every batch.
  std::vector<std::pair<const abi::Tensor *, uint64_t>> FixedControls;
  const abi::Tensor &FirstSample;
  const abi::Tensor &BatchNumber;
  const abi::Tensor &Rows;
  const abi::Tensor &Rate;
  const abi::Tensor &GradNorm;
  const abi::Tensor &Fault;
  /// Null without loss scaling.
  const abi::Tensor *LossScale;
  const abi::Tensor *Skipped;

  std::vector<Total> Totals;
  Scores Means;
  uint64_t SampleHash = 0;
  std::optional<Prefetcher> Training;
  size_t KeptReads = 0;
  Flight Staged;
  Clock::time_point StagedAt;
  /// A ring as deep as the device, indexed by the two counts below.
  std::vector<Flight> Flights;
  uint64_t Queued = 0;
  uint64_t Finished = 0;
  Clock::time_point LastStepEnd;
  /// The report arena as the last finished list left it.
  std::vector<std::byte> Reports;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_STEPPER_H
