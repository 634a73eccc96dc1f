/// \file
/// Feeds batches to a program and reads back what it measured.

#ifndef INGOT_RUNTIME_TRAIN_STEPPER_H
#define INGOT_RUNTIME_TRAIN_STEPPER_H

#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Options.h"
#include "runtime/data/Prefetcher.h"
#include "runtime/report/Scores.h"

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

/// The host's side of the protocol in abi/Names.h. An index that fails a check
/// throws an Error that names its sample.
class Stepper {
public:
  using Clock = std::chrono::steady_clock;

  /// Initializes the model and the optimizer, with \p Stored in place of
  /// initial values.
  Stepper(Executor &Exec, const Options &Values, uint64_t Seed, uint64_t Steps,
          const Assignments &Stored);

  /// Whether the device can take another step before one is finished.
  bool hasRoom() const { return Queued - Finished < Flights.size(); }

  /// Queues the step that follows \p Batches earlier ones, and times it from
  /// \p Start. Steps are queued in order, from one set, and all or none go
  /// through \p Timing.
  void queueStep(const Dataset &Set, uint64_t Batches, Clock::time_point Start,
                 profile::Profiler *Timing = nullptr);
  /// Waits for the oldest step in the queue. Allocates nothing. The record's
  /// means last until the next call.
  StepRecord finishStep();
  /// What the loader's threads have lately done for steps that were timed.
  std::vector<Prefetcher::Read> recentReads();

  /// Whether a finished step has refused to update because of its gradient.
  /// Steps queued behind it change nothing either.
  bool gradientFailed() const;
  /// What went wrong in \p Record, the step that did so.
  std::string describeGradient(const StepRecord &Record) const;

  /// Scores each sample once, on one of the replicas, and gives them all the
  /// result. No step may be in the queue.
  const Scores &validate(const Dataset &Set);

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
  /// samples, and then copies of the last.
  void stageBatch(Prefetcher &From, uint64_t First, uint64_t Real,
                  uint64_t Filled);
  Stream streamOf(uint64_t Limit) const;
  void remember(const Flight &Batch);
  /// Queues this replica's next samples from position \p First, if it has any
  /// there. Returns where to go on.
  uint64_t queueEvaluation(Prefetcher &From, uint64_t First);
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
  std::optional<Prefetcher> Training;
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
