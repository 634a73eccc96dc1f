/// \file
/// Feeds batches to a program and reads back what it measured.

#ifndef INGOT_RUNTIME_TRAIN_STEPPER_H
#define INGOT_RUNTIME_TRAIN_STEPPER_H

#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Options.h"
#include "runtime/data/Dataset.h"
#include "runtime/report/Scores.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime {

/// The host's side of the protocol in abi/Names.h. An index that fails a check
/// throws an Error that names its sample.
class Stepper {
public:
  /// Initializes the model and the optimizer, with \p Stored in place of
  /// initial values.
  Stepper(Executor &Exec, const Options &Values, uint64_t Seed, uint64_t Steps,
          const Assignments &Stored);

  /// Makes the step that follows \p Batches earlier ones. Allocates nothing.
  /// The record's means last until the next call.
  StepRecord train(const Dataset &Set, uint64_t Batches);

  /// Whether a step has refused to update because of its gradient.
  bool gradientFailed() const;

  /// Scores each sample once.
  const Scores &validate(const Dataset &Set);

private:
  struct Total {
    const abi::Mean *Mean;
    const abi::Tensor *SumReport;
    const abi::Tensor *CountReport;
    double Sum = 0;
    int64_t Count = 0;
  };

  const abi::Tensor &control(const char *Name) const;
  const abi::Tensor &report(std::string_view Name) const;
  template <typename T>
  T reported(const abi::Tensor &Report) const;

  /// Runs \p List and fetches all reports.
  void run(const abi::CommandList &List);
  /// Runs \p List on the samples from position \p First of the set's stream:
  /// \p Real of them, and then copies of the last. Adds to the totals.
  void runBatch(const abi::CommandList &List, const Dataset &Set,
                uint64_t Number, uint64_t First, uint64_t Real);
  const abi::CommandList &evaluationFor(uint64_t Remaining) const;
  /// Turns the totals into Means, and resets them.
  const Scores &takeMeans(uint64_t SampleCount);

  bool checkFailed() const;
  /// \p Set is null outside a batch.
  std::string describeCheck(const Dataset *Set) const;

  Executor &Exec;
  uint64_t Seed;
  const abi::Tensor &BatchNumber;
  const abi::Tensor &Rows;
  const abi::Tensor &Rate;
  const abi::Tensor &GradNorm;
  const abi::Tensor &Fault;

  std::vector<Total> Totals;
  Scores Means;
  /// The columns' number for the sample in each row of the batch.
  std::vector<uint64_t> Samples;
  /// Room for the largest input.
  std::vector<std::byte> Staging;
  /// The host's copy of the report arena.
  std::vector<std::byte> Reports;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAIN_STEPPER_H
