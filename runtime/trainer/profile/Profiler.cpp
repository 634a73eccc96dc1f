#include "runtime/trainer/profile/Profiler.h"

#include "runtime/engine/core/Program.h"
#include "runtime/trainer/profile/ChromeTrace.h"
#include "runtime/trainer/profile/Summary.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime::profile {

/// The trace's limits. The last two are for all replicas together.
static constexpr size_t TracedSteps = 100;
static constexpr size_t TracedMarks = 50'000;
static constexpr size_t TracedReads = 10'000;
static constexpr size_t StepsComparedAtOnce = 256;

static Setup findSetup(Executor &Exec, const Dataset &Training) {
  const abi::Program &Program = Exec.program();
  auto IsRemote = [](const Column &Each) {
    return Each.source().Path.find("://") != std::string::npos;
  };
  return {.OnGpu = !Exec.device().traits().UsesHostCores,
          .DataIsRemote = std::ranges::any_of(Training.Columns, IsRemote),
          .DecodesImages = std::ranges::any_of(Program.train_data(),
                                               &abi::Reader::has_images),
          .Shards = isSharded(Program),
          .Offloads = arenaBytes(Program, abi::HOST) != 0,
          .HasBudget = Program.recipe().memory() != 0};
}

Profiler::Profiler(Executor &Exec, const Dataset &Training)
    : Exec(Exec), Facts(findSetup(Exec, Training)) {
  Device &Dev = Exec.device();
  // Replicas that share a memory bus measure it together, as they will use it.
  Exec.job().barrier();
  Limit = Dev.measureCeiling();

  size_t Count = 1 + (Dev.markPeriod() > 1 ? Dev.depth() : 0);
  std::vector<const abi::CommandList *> Lists = {&Exec.program().train()};
  for (const abi::CommandList &Shorter : Exec.program().shorter())
    Lists.push_back(&Shorter);
  for (uint32_t Marks = 0; const abi::CommandList *Plain : Lists) {
    Family &Own = Families.emplace_back();
    Own.Plain = Plain;
    while (Own.Variants.size() < Count) {
      Timeline Layout(*Plain, Marks, Own.Variants.empty());
      Marks += Layout.marks();
      std::unique_ptr<PreparedList> List = Dev.prepare(Layout.list());
      Own.Variants.push_back({std::move(Layout), std::move(List)});
    }
    Own.StretchSums.resize(Own.Variants.front().Layout.stretches().size());
  }
}

size_t Profiler::mostReads() const {
  return TracedReads / Exec.job().place().Size;
}

void Profiler::noteAgreement(Interval Time) {
  if (Exec.job().place().Size > 1)
    Host.Agreed = Time;
}

/// The warm-up runs the plain list, and then each variant.
Profiler::Variant *Profiler::variantFor(Family &Of, uint64_t Index) {
  const Device &Dev = Exec.device();
  if (Index == 0)
    return nullptr;
  bool Detailed = Index < WarmUpSteps
                      ? Index == 1 || Of.Variants.size() == 1
                      : (Index - WarmUpSteps) % Dev.markPeriod() == 0;
  return &Of.Variants[Detailed ? 0 : 1 + Index % Dev.depth()];
}

PreparedList &Profiler::begin(const abi::CommandList &Plain, uint64_t Number,
                              Interval Fetched) {
  Host.Fetched = Fetched;
  Variant *Chosen = variantFor(
      *std::ranges::find(Families, &Plain, &Family::Plain), Submitted++);
  StepTimes &Step = InFlight.emplace_back();
  Step.Number = Number;
  Step.Host = Host;
  if (!Chosen)
    return Exec.prepared(Plain);
  Step.Layout = &Chosen->Layout;
  return *Chosen->List;
}

void Profiler::finishStep() {
  StepTimes Step = std::move(InFlight.front());
  InFlight.pop_front();
  if (++Finished < WarmUpSteps)
    return;
  Step.Moments.resize(Step.Layout->marks());
  Exec.device().readMarks(Step.Layout->firstMark(), Step.Moments);
  // A device's clock is tied to the host's only within some microseconds.
  if (Instant::duration Early = LastEnd - Step.Moments.front().At;
      Early.count() > 0)
    for (Moment &Each : Step.Moments)
      Each.At += Early;
  Step.Since = std::exchange(LastEnd, Step.Moments.back().At);
  if (Finished == WarmUpSteps)
    return;

  count(Step);
  KeptMarks += Step.Moments.size();
  Kept.push_back(std::move(Step));
  while (
      Kept.size() > TracedSteps ||
      (Kept.size() > 1 && KeptMarks > TracedMarks / Exec.job().place().Size)) {
    KeptMarks -= Kept.front().Moments.size();
    Kept.pop_front();
  }
}

void Profiler::count(const StepTimes &Step) {
  if (Counted++ == 0)
    FirstCounted = Step.Number;
  OwnSum += Uncompared.emplace_back(splitOf(Step));
  if (Uncompared.size() == StepsComparedAtOnce)
    compareReplicas();
  for (Family &Own : Families) {
    if (Step.Layout != &Own.Variants.front().Layout)
      continue;
    ++Own.CountedInDetail;
    for (size_t I = 0; I < Own.StretchSums.size(); ++I)
      Own.StretchSums[I] += Step.computing(Step.Layout->stretches()[I]);
  }
}

/// Every replica's \p Own, one after another.
template <typename T>
static std::vector<T> gatherAll(Communicator &Job, const std::vector<T> &Own) {
  std::vector<T> All(Own.size() * Job.place().Size);
  Job.allGather(std::as_bytes(std::span(Own)),
                std::as_writable_bytes(std::span(All)));
  return All;
}

// Which replica is last may change from step to step, and sums would hide that.
void Profiler::compareReplicas() {
  std::vector<Split> All = gatherAll(Exec.job(), Uncompared);
  std::vector<Split> Replicas(Exec.job().place().Size);
  for (size_t Step = 0; Step < Uncompared.size(); ++Step) {
    for (size_t Rank = 0; Rank < Replicas.size(); ++Rank)
      Replicas[Rank] = All[Rank * Uncompared.size() + Step];
    JobSum += splitOfJob(Replicas);
  }
  Uncompared.clear();
}

Profile Profiler::gatherProfile() {
  Communicator &Job = Exec.job();
  compareReplicas();
  Profile Found;
  Found.FirstStep = FirstCounted;
  Found.Steps = Counted;
  Found.Job = JobSum / static_cast<double>(Counted);
  Found.Replicas = Job.gather(OwnSum / static_cast<double>(Counted));
  Found.Limit = Job.gather(Limit)[Found.slowest()];

  // The rows are those of the list that ran most.
  const Family &Usual =
      *std::ranges::max_element(Families, {}, &Family::CountedInDetail);
  std::vector<double> Means = Usual.StretchSums;
  for (double &Each : Means)
    Each /= static_cast<double>(Usual.CountedInDetail);
  std::vector<double> All = gatherAll(Job, Means);
  Found.Rows = makeRows(
      Usual.Variants.front().Layout,
      std::span(All).subspan(Found.slowest() * Means.size(), Means.size()));
  return Found;
}

std::string Profiler::gatherTrace(std::span<const Prefetcher::Read> Reads) {
  Communicator &Job = Exec.job();
  // Hosts share no clock, but they leave a barrier at nearly the same moment.
  Job.barrier();
  Instant Together = now();
  // A GPU's batch is fetched while the step before it runs.
  Instant First = std::min(Kept.front().Since, Kept.front().Host.Fetched.Start);
  Instant Origin = Together - std::ranges::max(Job.gather(Together - First));
  return joinTraces(
      Job.gatherText(traceReplica(Job.place().Rank, Origin, Kept, Reads)));
}

std::string Profiler::conclude(const RunFolder &Folder,
                               std::span<const Prefetcher::Read> Reads) {
  if (Counted == 0)
    return fmt::format("no profile: it needs more than {} steps, since those "
                       "only warm up",
                       WarmUpSteps);
  Profile Found = gatherProfile();
  std::string Trace = gatherTrace(Reads);
  if (!Exec.job().isFirst())
    return "";
  Verdict Judged = judge(Found, Facts);
  updateFile(Folder.profile(), toJson(Found, Judged));
  updateFile(Folder.trace(), Trace);
  return fmt::format("wrote '{}', and '{}' for Perfetto\n{}",
                     Folder.profile().string(), Folder.trace().string(),
                     toText(Found, Judged));
}

} // namespace ingot::runtime::profile
