/// \file
/// Times a run's steps, for `--profile`.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_PROFILER_H
#define INGOT_RUNTIME_TRAINER_PROFILE_PROFILER_H

#include "runtime/engine/core/Executor.h"
#include "runtime/io/data/Prefetcher.h"
#include "runtime/trainer/checkpoint/RunFolder.h"
#include "runtime/trainer/profile/Verdict.h"

#include <deque>

namespace ingot::runtime::profile {

/// Runs steps as copies of the train lists that differ only by their marks. Its
/// memory does not grow with the run. Every replica makes the same calls.
class Profiler {
public:
  /// The first steps touch memory, load code and make graphs, and do not count.
  static constexpr uint64_t WarmUpSteps = 4;
  /// How many of the loader's reads the trace can use.
  size_t mostReads() const;

  /// Measures the device's ceiling. \p Exec must outlive it.
  Profiler(Executor &Exec, const Dataset &Training);

  /// These two are about the steps that are submitted next.
  void notePause(Interval Time) { Host.Paused = Time; }
  void noteAgreement(Interval Time);
  /// What to submit the staged batch to in place of \p Plain, as step \p Number
  /// of the run.
  PreparedList &begin(const abi::CommandList &Plain, uint64_t Number,
                      Interval Fetched);
  /// Follows the collection of each step's batch.
  void finishStep();

  /// Has the first replica write profile.json and trace.json, and gives it the
  /// text for the user.
  std::string conclude(const RunFolder &Folder,
                       std::span<const Prefetcher::Read> Reads);

private:
  struct Variant {
    Timeline Layout;
    std::unique_ptr<PreparedList> List;
  };

  /// The copies of one train list.
  struct Family {
    const abi::CommandList *Plain;
    /// The detailed one and, if that is not for every step, a coarse one for
    /// each batch in flight.
    std::deque<Variant> Variants;
    uint64_t CountedInDetail = 0;
    /// For each stretch of the detailed timeline.
    std::vector<double> StretchSums;
  };

  Variant *variantFor(Family &Of, uint64_t Index);
  void count(const StepTimes &Step);
  void compareReplicas();
  Profile gatherProfile();
  std::string gatherTrace(std::span<const Prefetcher::Read> Reads);

  Executor &Exec;
  Setup Facts;
  Ceiling Limit;
  std::deque<Family> Families;

  HostTimes Host;
  std::deque<StepTimes> InFlight;
  uint64_t Submitted = 0;
  uint64_t Finished = 0;
  Instant LastEnd;

  uint64_t FirstCounted = 0;
  uint64_t Counted = 0;
  Split OwnSum, JobSum;
  /// The steps that are not in JobSum yet.
  std::vector<Split> Uncompared;

  /// The last steps, for the trace, and how many marks they have.
  std::deque<StepTimes> Kept;
  size_t KeptMarks = 0;
};

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_PROFILER_H
