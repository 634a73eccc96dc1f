#include "runtime/train/Stepper.h"

#include "runtime/abi/Names.h"
#include "runtime/core/Checks.h"
#include "runtime/core/Program.h"
#include "runtime/data/Order.h"
#include "runtime/profile/Profiler.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Trace.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace ingot::runtime {

const abi::Tensor &Stepper::control(const char *Name) const {
  const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_CONTROL, Name);
  if (Tensor.slice().arena() != abi::INPUT ||
      Tensor.slice().bytes() != sizeof(uint64_t))
    throw Error("invalid program: control '{}' is not an i64 among the inputs",
                Name);
  return Tensor;
}

const abi::Tensor &Stepper::report(std::string_view Name) const {
  const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_REPORT, Name);
  if (Tensor.slice().arena() != abi::REPORT)
    throw Error("invalid program: report '{}' is in the wrong arena", Name);
  return Tensor;
}

const abi::Tensor *Stepper::optionalReport(std::string_view Name) const {
  return Exec.find(abi::ROLE_REPORT, Name) ? &report(Name) : nullptr;
}

template <typename T>
T Stepper::reported(const abi::Tensor &Report) const {
  if (Report.slice().bytes() != sizeof(T))
    throw Error("invalid program: report '{}' has the wrong type",
                Report.name());
  return loadUnaligned<T>(&Reports[Report.slice().offset()]);
}

Stepper::Stepper(Executor &Exec, const Options &Values, uint64_t Seed,
                 uint64_t Steps, const Assignments &Stored)
    : Exec(Exec), Seed(Seed), Steps(Steps),
      BatchSize(Exec.program().recipe().batch()),
      ShareSize(BatchSize / replicaCount(Exec.program())),
      ShareStart(ShareSize * Exec.job().place().Rank),
      FixedControls{{&control(abi::control::Seed), Seed},
                    {&control(abi::control::Steps), Steps}},
      FirstSample(control(abi::control::FirstSample)),
      BatchNumber(control(abi::control::BatchNumber)),
      Rows(control(abi::control::Rows)), Rate(report(abi::report::Rate)),
      GradNorm(report(abi::report::GradNorm)),
      Fault(report(abi::report::Fault)),
      LossScale(optionalReport(abi::report::LossScale)),
      Skipped(optionalReport(abi::report::Skipped)),
      Flights(Exec.device().depth()),
      Reports(arenaBytes(Exec.program(), abi::REPORT)) {
  const abi::Program &Program = Exec.program();
  for (const abi::Mean &Mean : Program.means())
    Totals.push_back({&Mean, &report(Mean.sum()), &report(Mean.count())});
  for (const std::string &Name : metricNames(Program))
    Means.Metrics.push_back({Name});
  for (const abi::Tensor &Tensor : Program.tensors())
    if (Tensor.role() == abi::ROLE_INPUT &&
        (Tensor.slice().arena() != abi::INPUT || Tensor.shape().empty() ||
         std::cmp_not_equal(Tensor.shape(0), ShareSize)))
      throw Error("invalid program: input '{}' is not one batch",
                  Tensor.name());
  if (Exec.find(abi::ROLE_CONTROL, abi::control::Replica))
    FixedControls.emplace_back(&control(abi::control::Replica),
                               Exec.job().place().Rank);
  Values.upload(Exec);
  initialize(Stored);
}

void Stepper::initialize(const Assignments &Stored) {
  for (auto [Control, Value] : FixedControls)
    Exec.set(*Control, Value);
  Exec.set<uint64_t>(BatchNumber, 0);
  Exec.set<uint64_t>(FirstSample, 0);
  Exec.set(Rows, ShareSize);
  auto Initialize = [&](const abi::CommandList &List, bool OfModel) {
    Exec.run(List);
    Exec.device().download(abi::REPORT, 0, Reports);
    if (checkFailed())
      throw Error("initialization: {}", describeCheck(nullptr));
    for (const auto &[Tensor, Value] : Stored)
      if (isWeight(*Tensor) == OfModel)
        uploadTensor(Exec, *Tensor, Value);
  };
  Initialize(Exec.program().init_model(), /*OfModel=*/true);
  Initialize(Exec.program().init_optimizer(), /*OfModel=*/false);
}

Stream Stepper::streamOf(uint64_t Limit) const {
  return {Seed, BatchSize, ShareStart, ShareSize, Limit};
}

const std::byte *Stepper::stageBatch(Prefetcher &From, uint64_t First,
                                     uint64_t Real, uint64_t Filled) {
  assert(hasRoom() && "the device holds all the batches it can");
  std::byte *Inputs = Exec.device().stage().data();
  try {
    if (!From.fetch(First, Real, Filled, Inputs))
      return nullptr;
  } catch (const std::bad_alloc &) {
    throw BadData("out of memory while reading the data");
  } catch (const std::exception &Failure) {
    throw BadData("{}", Failure.what());
  }
  auto Put = [&](const abi::Tensor &Control, uint64_t Value) {
    std::memcpy(Inputs + Control.slice().offset(), &Value, sizeof(Value));
  };
  for (auto [Control, Value] : FixedControls)
    Put(*Control, Value);
  Put(BatchNumber, First / BatchSize);
  Put(FirstSample, First % BatchSize);
  Put(Rows, Real);
  return Inputs;
}

void Stepper::remember(const Flight &Batch) {
  Flights[Queued++ % Flights.size()] = Batch;
}

const Stepper::Flight &Stepper::finishBatch() {
  assert(Finished < Queued && "no batch is in flight");
  std::ranges::copy(Exec.device().collect(), Reports.begin());
  for (Total &Next : Totals) {
    Next.Sum += reported<float>(*Next.SumReport);
    Next.Count += reported<int64_t>(*Next.CountReport);
  }
  return Flights[Finished++ % Flights.size()];
}

const Scores &Stepper::takeMeans(uint64_t SampleCount) {
  Means.Loss = 0;
  Means.Samples = SampleCount;
  auto NextMetric = Means.Metrics.begin();
  for (Total &Next : Totals) {
    double Mean =
        Next.Count == 0 ? 0 : Next.Sum / static_cast<double>(Next.Count);
    if (Next.Mean->name().empty())
      Means.Loss += Mean;
    else
      (NextMetric++)->Value = Mean;
    Next.Sum = 0;
    Next.Count = 0;
  }
  return Means;
}

void Stepper::stageStep(const Dataset &Set, uint64_t Batches,
                        Clock::time_point Start) {
  Staged = {&Set, Batches * BatchSize, BatchSize, Start};
  if (!Training) {
    Training.emplace(
        Set, streamOf(std::min(Steps, UINT64_MAX / BatchSize) * BatchSize));
    Training->keepReads(KeptReads);
  }
  StagedAt = Clock::now();
  stageBatch(*Training, Staged.First + ShareStart, ShareSize, ShareSize);
  Staged.Waited = Clock::now() - StagedAt;
}

void Stepper::submitStep(profile::Profiler *Timing) {
  remember(Staged);
  if (Timing)
    Timing->submit(Staged.First / BatchSize + 1,
                   {StagedAt, StagedAt + Staged.Waited});
  else
    Exec.submit(Exec.program().train());
}

void Stepper::drain() {
  while (Finished < Queued)
    finishBatch();
  takeMeans(0);
}

uint64_t Stepper::updates() {
  return Exec.get<uint64_t>(Exec.tensor(abi::ROLE_OPTIMIZER, abi::StepCounter));
}

void Stepper::setUpdates(uint64_t Count) {
  Exec.set(Exec.tensor(abi::ROLE_OPTIMIZER, abi::StepCounter), Count);
}

std::vector<Prefetcher::Read> Stepper::recentReads() {
  return Training ? Training->recentReads() : std::vector<Prefetcher::Read>();
}

StepRecord Stepper::finishStep() {
  const Flight &Batch = finishBatch();
  uint64_t Step = Batch.First / BatchSize + 1;
  if (checkFailed())
    throw BadData("step {}: {}", Step, describeCheck(&Batch));
  // Time spent behind the step before belongs to that step.
  Clock::time_point Start = std::max(Batch.QueuedAt, LastStepEnd);
  LastStepEnd = Clock::now();
  return {.Step = Step,
          .Means = &takeMeans(BatchSize),
          .Rate = reported<float>(Rate),
          .GradNorm = reported<float>(GradNorm),
          .Milliseconds = toMilliseconds(LastStepEnd - Start),
          .WaitMilliseconds = toMilliseconds(Batch.Waited),
          .LossScale = LossScale ? std::optional(reported<float>(*LossScale))
                                 : std::nullopt,
          .Skipped = Skipped && reported<int32_t>(*Skipped) != 0};
}

const abi::CommandList &Stepper::evaluationFor(uint64_t Remaining) const {
  const abi::CommandList *Choice = nullptr;
  for (const abi::CommandList &List : Exec.program().evaluate()) {
    Choice = &List;
    if (List.rows() <= Remaining)
      break;
  }
  if (!Choice || Choice->rows() == 0 || Choice->rows() > ShareSize)
    throw Error("invalid program: it has no list to evaluate a batch with");
  return *Choice;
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
void Stepper::queueEvaluation(Prefetcher &From, uint64_t Start) {
  const Dataset &Set = From.set();
  uint64_t End = std::min(Start + ShareStart + ShareSize, Set.Size);
  for (uint64_t First = Start + ShareStart; First < End;) {
    if (!hasRoom())
      finishEvaluation();
    const abi::CommandList &List = evaluationFor(End - First);
    uint64_t Real = std::min(List.rows(), End - First);
    const std::byte *Inputs = stageBatch(From, First, Real, List.rows());
    if (!Inputs)
      return;
    SampleHash += hashSamples(Set, Inputs, Real);
    remember({&Set, First, Real});
    Exec.submit(List);
    First += Real;
  }
}

void Stepper::finishEvaluation() {
  const Flight &Batch = finishBatch();
  if (checkFailed())
    throw BadData("validation: {}", describeCheck(&Batch));
}

void Stepper::sumTotalsOverReplicas() {
  std::vector<uint64_t> Hashes = Exec.job().gather(SampleHash);
  SampleHash = std::reduce(Hashes.begin(), Hashes.end());
  for (Total &Next : Totals) {
    std::vector<Total> All = Exec.job().gather(Next);
    Next.Sum = 0;
    Next.Count = 0;
    for (const Total &Part : All) {
      Next.Sum += Part.Sum;
      Next.Count += Part.Count;
    }
  }
}

const Scores *Stepper::validate(const Dataset &Set, const Referee &GoesOn) {
  TraceRange Range("validation");
  assert(Finished == Queued && "a step is in flight");
  Prefetcher From(Set, streamOf(Set.Size));
  SampleHash = 0;
  // One more round than there are batches waits for those in flight.
  for (uint64_t Start = 0; Start < Set.Size + BatchSize; Start += BatchSize) {
    bool IsLast = Start >= Set.Size;
    std::string Failure;
    try {
      queueEvaluation(From, Start);
      while (IsLast && Finished < Queued)
        finishEvaluation();
    } catch (const BadData &Bad) {
      Failure = Bad.what();
    }
    if (!GoesOn(std::move(Failure), IsLast)) {
      drain();
      return nullptr;
    }
  }
  sumTotalsOverReplicas();
  return &takeMeans(Set.Size);
}

std::string Stepper::describeGradient(const StepRecord &Record) const {
  int64_t Place = reported<int64_t>(report(abi::report::FaultValue));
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

bool Stepper::gradientFailed() const {
  return reported<int32_t>(Fault) == abi::GradientNotFinite;
}

bool Stepper::checkFailed() const {
  return reported<int32_t>(Fault) != abi::NoFault && !gradientFailed();
}

std::string Stepper::describeCheck(const Flight *Batch) const {
  RowNamer NameRow;
  if (Batch && !Batch->Set->Columns.empty())
    NameRow = [&](std::string_view Input, uint64_t Row) {
      const Column *Source = &Batch->Set->Columns.front();
      for (const Column &Next : Batch->Set->Columns)
        if (Next.input().name() == Input)
          Source = &Next;
      uint64_t Position = Batch->First + std::min(Row, Batch->Count - 1);
      return Source->describe(Batch->Set->sampleAt(Seed, Position)) +
             " (counting from 0)";
    };
  return describeFailedCheck(
      Exec.program(), reported<int32_t>(Fault),
      [&](const char *Name) { return reported<int64_t>(report(Name)); },
      NameRow);
}

} // namespace ingot::runtime
