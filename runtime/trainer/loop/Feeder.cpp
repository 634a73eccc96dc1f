#include "runtime/trainer/loop/Feeder.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"
#include "runtime/io/data/Order.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Trace.h"
#include "runtime/trainer/profile/Profiler.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>
#include <utility>

namespace ingot::runtime {

Feeder::Feeder(Executor &Exec, const Options &Values, uint64_t Seed,
               uint64_t Steps, const Assignments &Stored)
    : Exec(Exec), Model(Exec, Seed, Steps), Lists(Exec), Seed(Seed),
      Steps(Steps), BatchSize(Exec.program().recipe().batch()),
      ShareSize(BatchSize / replicaCount(Exec.program())),
      ShareStart(ShareSize * Exec.job().place().Rank),
      Rate(Model.report(abi::report::Rate)),
      GradNorm(Model.report(abi::report::GradNorm)),
      LossScale(Model.findReport(abi::report::LossScale)),
      Skipped(Model.findReport(abi::report::Skipped)),
      ScoresTogether(std::ranges::any_of(Exec.program().tensors(),
                                         [](const abi::Tensor &Each) {
                                           return isWeight(Each) &&
                                                  Each.sharded();
                                         })),
      Flights(Exec.device().depth()) {
  const abi::Program &Program = Exec.program();
  for (const abi::Mean &Mean : Program.means())
    Totals.push_back(
        {&Mean, &Model.report(Mean.sum()), &Model.report(Mean.count()),
         Formula(Mean.training(), Model), Formula(Mean.validation(), Model)});
  for (const std::string &Name : metricNames(Program))
    Means.Metrics.push_back({Name});
  for (const abi::Tensor &Tensor : Program.tensors())
    if (Tensor.role() == abi::ROLE_INPUT &&
        (Tensor.slice().arena() != abi::INPUT || Tensor.shape().empty() ||
         std::cmp_less(Tensor.shape(0),
                       Program.has_whole_batches() ? BatchSize : ShareSize)))
      throw Error("invalid program: input '{}' is not one batch",
                  Tensor.name());
  Values.upload(Exec);
  auto Initialize = [&](const abi::CommandList &List, bool OfModel) {
    Model.initialize(List);
    for (const auto &[Tensor, Value] : Stored)
      if (isWeight(*Tensor) == OfModel)
        uploadTensor(Exec, *Tensor, Value);
  };
  Initialize(Exec.program().init_model(), /*OfModel=*/true);
  Initialize(Exec.program().init_optimizer(), /*OfModel=*/false);
}

const std::byte *Feeder::stageBatch(Prefetcher &From, uint64_t First,
                                    uint64_t Real, uint64_t Filled) {
  std::byte *Inputs = Model.stage({First / BatchSize, First % BatchSize, Real});
  try {
    if (!From.fetch(First, Real, Filled, Inputs))
      return nullptr;
  } catch (const std::bad_alloc &) {
    throw BadData("out of memory while reading the data");
  } catch (const ChangedError &Failure) {
    BadData Stop("{}", Failure.what());
    Stop.NeedsMending = false;
    throw BadData(Stop);
  } catch (const std::exception &Failure) {
    throw BadData("{}", Failure.what());
  }
  return Inputs;
}

void Feeder::remember(const Flight &Batch) {
  Flights[Model.submitted() % Flights.size()] = Batch;
}

const Feeder::Flight &Feeder::finishBatch() {
  const Flight &Oldest = Flights[Model.collected() % Flights.size()];
  Model.collect();
  if (Oldest.Count == 0)
    return Oldest;
  for (Total &Next : Totals) {
    Next.Sum += Model.read<float>(*Next.SumReport);
    Next.Count +=
        Next.CountReport->type() == abi::F32
            ? Model.read<float>(*Next.CountReport)
            : static_cast<double>(Model.read<int64_t>(*Next.CountReport));
    formulaOf(Next).add(Oldest.Count);
  }
  return Oldest;
}

const Scores &Feeder::takeMeans(uint64_t SampleCount) {
  Means.Loss = 0;
  Means.Samples = SampleCount;
  auto NextMetric = Means.Metrics.begin();
  for (Total &Next : Totals) {
    double Mean = Next.Sum / Next.Count;
    if (!formulaOf(Next).isEmpty())
      Mean = formulaOf(Next).finish(SampleCount);
    if (!Next.Mean->name().empty())
      (NextMetric++)->Value = Mean;
    else if (Next.Count != 0)
      Means.Loss += Mean;
    Next.Sum = 0;
    Next.Count = 0;
  }
  return Means;
}

void Feeder::stageStep(const Dataset &Set, uint64_t Batches,
                       Clock::time_point Start) {
  Validating = false;
  Staged = {&Set, Batches * BatchSize, BatchSize, Start};
  if (!Training) {
    Training.emplace(
        Set, Stream{Seed, BatchSize, ShareStart, ShareSize,
                    std::min(Steps, UINT64_MAX / BatchSize) * BatchSize});
    Training->keepReads(KeptReads);
  }
  StagedAt = Clock::now();
  if (const std::byte *Inputs = stageBatch(*Training, Staged.First + ShareStart,
                                           ShareSize, ShareSize))
    Lists.measure(Inputs, ShareSize);
  Staged.Waited = Clock::now() - StagedAt;
}

void Feeder::submitStep(profile::Profiler *Timing) {
  remember(Staged);
  const abi::CommandList &List = Lists.agree();
  if (Timing)
    Model.submit(Timing->begin(List, Staged.First / BatchSize + 1,
                               {StagedAt, StagedAt + Staged.Waited}));
  else
    Model.submit(List);
}

void Feeder::drain() {
  while (!Model.isIdle())
    finishBatch();
  takeMeans(0);
}

uint64_t Feeder::updates() {
  return Exec.get<uint64_t>(Exec.tensor(abi::ROLE_OPTIMIZER, abi::StepCounter));
}

void Feeder::setUpdates(uint64_t Count) {
  Exec.set(Exec.tensor(abi::ROLE_OPTIMIZER, abi::StepCounter), Count);
}

std::vector<Prefetcher::Read> Feeder::recentReads() {
  return Training ? Training->recentReads() : std::vector<Prefetcher::Read>();
}

StepRecord Feeder::finishStep() {
  const Flight &Batch = finishBatch();
  uint64_t Number = Batch.First / BatchSize + 1;
  if (Model.checkFailed())
    throw BadData("step {}: {}", Number, describeCheck(Batch));
  // Time spent behind the step before belongs to that step.
  Clock::time_point Start = std::max(Batch.QueuedAt, LastStepEnd);
  LastStepEnd = Clock::now();
  return {.Step = Number,
          .Means = &takeMeans(BatchSize),
          .Rate = Model.read<float>(Rate),
          .GradNorm = Model.read<float>(GradNorm),
          .Milliseconds = toMilliseconds(LastStepEnd - Start),
          .WaitMilliseconds = toMilliseconds(Batch.Waited),
          .LossScale = LossScale ? std::optional(Model.read<float>(*LossScale))
                                 : std::nullopt,
          .Skipped = Skipped && Model.read<int32_t>(*Skipped) != 0};
}

/// The largest list that \p Remaining samples fill, or else the smallest.
static const abi::CommandList &evaluationFor(const abi::Program &Program,
                                             uint64_t Remaining) {
  const abi::CommandList *Choice = nullptr;
  for (const abi::CommandList &List : Program.evaluate()) {
    Choice = &List;
    if (List.rows() <= Remaining)
      break;
  }
  uint64_t Most = Program.recipe().batch() /
                  (Program.has_whole_batches() ? 1 : replicaCount(Program));
  if (!Choice || Choice->rows() == 0 || Choice->rows() > Most)
    throw Error("invalid program: it has no list to evaluate a batch with");
  return *Choice;
}

void checkScorable(const abi::Program &Program, uint64_t Samples) {
  uint64_t Last = Samples % Program.recipe().batch();
  for (uint64_t Left = Program.has_whole_batches() ? Last : 0; Left != 0;) {
    uint64_t Rows = evaluationFor(Program, Left).rows();
    if (Rows > Left)
      throw Error(
          "the last {} of the {} validation samples cannot be scored\n  {}",
          Last, Samples, Program.whole_batches());
    Left -= Rows;
  }
}

/// A sum, so that neither the order of samples nor that of inputs counts.
static uint64_t hashSamples(const Dataset &Set, const std::byte *Inputs,
                            uint64_t Count) {
  uint64_t Sum = 0;
  for (uint64_t Row = 0; Row < Count; ++Row) {
    uint64_t Sample = 0;
    for (const Column &Each : Set.Columns)
      Sample += hashOf(std::span(Inputs + Each.input().slice().offset() +
                                     Row * Each.sampleBytes(),
                                 Each.sampleBytes()));
    Sum += mix(Sample, 0);
  }
  return Sum;
}

// A sample keeps the batch number and the row that training would give it, so
// its random numbers do not depend on who scores it, or with which list.
uint64_t Feeder::stageEvaluation(Prefetcher &From, uint64_t First,
                                 uint64_t Real, uint64_t Filled) {
  if (Real == 0 || IsCutShort)
    return 0;
  try {
    if (const std::byte *Inputs = stageBatch(From, First, Real, Filled)) {
      SampleHash += hashSamples(From.set(), Inputs, Real);
      return Real;
    }
  } catch (const BadData &Bad) {
    Spoilt = Bad;
  }
  IsCutShort = true;
  return 0;
}

void Feeder::queueEvaluation(Prefetcher &From, uint64_t First, uint64_t End,
                             uint64_t Rows) {
  for (uint64_t Last = First + Rows; First < Last;) {
    if (!hasRoom())
      finishEvaluation();
    const abi::CommandList &List = evaluationFor(Exec.program(), Last - First);
    uint64_t Real = stageEvaluation(
        From, First, std::min(List.rows(), End - std::min(End, First)),
        List.rows());
    if (Real == 0 && !ScoresTogether)
      return;
    // The others need its shares, even if it has no samples.
    if (Real == 0)
      Model.stage({});
    // A replica may be slow to load, and a list's collectives are timed.
    if (ScoresTogether)
      Exec.job().barrier();
    remember({&From.set(), First, Real});
    Model.submit(List);
    First += List.rows();
  }
}

void Feeder::finishEvaluation() {
  const Flight &Batch = finishBatch();
  if (Batch.Count == 0 || Spoilt || !Model.checkFailed())
    return;
  Spoilt = BadData("validation: {}", describeCheck(Batch));
  IsCutShort = true;
}

void Feeder::sumTotalsOverReplicas() {
  std::vector<uint64_t> Hashes = Exec.job().gather(SampleHash);
  SampleHash = std::reduce(Hashes.begin(), Hashes.end());
  for (Total &Next : Totals) {
    std::vector<double> Sums = Exec.job().gather(Next.Sum);
    std::vector<double> Counts = Exec.job().gather(Next.Count);
    Next.Sum = std::accumulate(Sums.begin(), Sums.end(), 0.0);
    Next.Count = std::accumulate(Counts.begin(), Counts.end(), 0.0);
    Next.OfSet.merge(Exec.job());
  }
}

const Scores *Feeder::validate(const Dataset &Set, const Referee &GoesOn) {
  TraceRange Range("validation");
  assert(Model.isIdle() && "a step is in flight");
  // The replicas share each batch or, if its samples must be together, take
  // turns. Those that must run the same lists then all score every batch.
  bool IsWhole = Exec.program().has_whole_batches();
  Place Own = IsWhole && ScoresTogether ? Place() : Exec.job().place();
  uint64_t Share = IsWhole ? BatchSize : ShareSize;
  uint64_t Round = Own.Size * Share, Offset = Own.Rank * Share;
  Prefetcher From(Set, {Seed, Round, Offset, Share, Set.Size});
  SampleHash = 0;
  Validating = true;
  Spoilt.reset();
  IsCutShort = false;
  auto CountFrom = [&](uint64_t First) {
    return std::min(Share, Set.Size - std::min(Set.Size, First));
  };
  // One more round than there are batches waits for those in flight.
  for (uint64_t Start = 0; Start < Set.Size + Round; Start += Round) {
    bool IsLast = Start >= Set.Size;
    uint64_t First = Start + Offset;
    queueEvaluation(From, First, First + CountFrom(First),
                    CountFrom(ScoresTogether ? Start : First));
    while (IsLast && !Model.isIdle())
      finishEvaluation();
    if (!GoesOn(Spoilt, IsLast)) {
      drain();
      return nullptr;
    }
  }
  if (Own.Size > 1)
    sumTotalsOverReplicas();
  return &takeMeans(Set.Size);
}

std::string Feeder::describeGradient(const StepRecord &Record) const {
  int64_t Place = Model.read<int64_t>(Model.report(abi::report::FaultValue));
  if (Place == abi::OnlyTheNorm)
    return fmt::format("step {}: the gradient is finite but too large, with a "
                       "norm above 1.8e19 (loss {:.4g})",
                       Record.Step, Record.Means->Loss);
  std::string Text =
      fmt::format("step {}: the {} is not finite", Record.Step,
                  Place == abi::OnlyTheLoss ? "loss" : "gradient");
  for (const abi::Tensor &Tensor : Exec.program().tensors())
    if (Tensor.role() == abi::ROLE_PARAMETER && Place-- == 0)
      Text += fmt::format(" for '{}'", Tensor.name());
  if (Record.LossScale)
    Text += fmt::format(" at loss scale {}", *Record.LossScale);
  return Text + fmt::format(" (loss {:.4g}, gradient norm {:.4g})",
                            Record.Means->Loss, std::fabs(Record.GradNorm));
}

std::string Feeder::describeCheck(const Flight &Batch) const {
  const std::vector<Column> &Columns = Batch.Set->Columns;
  if (Columns.empty())
    return Model.describeFailedCheck(nullptr);
  return Model.describeFailedCheck([&](std::string_view Input, uint64_t Row) {
    uint64_t Position = Batch.First + std::min(Row, Batch.Count - 1);
    return findColumn(Columns, Input)
               .describe(Batch.Set->sampleAt(Seed, Position)) +
           " (counting from 0)";
  });
}

} // namespace ingot::runtime
