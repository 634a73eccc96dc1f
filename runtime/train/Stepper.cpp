#include "runtime/train/Stepper.h"

#include "runtime/abi/Names.h"
#include "runtime/core/Program.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace ingot::runtime {

const abi::Tensor &Stepper::control(const char *Name) const {
  return Exec.tensor(abi::ROLE_CONTROL, Name);
}

const abi::Tensor &Stepper::report(std::string_view Name) const {
  const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_REPORT, Name);
  if (Tensor.slice().arena() != abi::REPORT)
    throw Error("invalid program: report '{}' is in the wrong arena", Name);
  return Tensor;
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
    : Exec(Exec), Seed(Seed), BatchNumber(control(abi::control::BatchNumber)),
      Rows(control(abi::control::Rows)), Rate(report(abi::report::Rate)),
      GradNorm(report(abi::report::GradNorm)),
      Fault(report(abi::report::Fault)),
      Samples(Exec.program().recipe().batch()),
      Reports(arenaBytes(Exec.program(), abi::REPORT)) {
  const abi::Program &Program = Exec.program();
  for (const abi::Mean &Mean : Program.means())
    Totals.push_back({&Mean, &report(Mean.sum()), &report(Mean.count())});
  for (const std::string &Name : metricNames(Program))
    Means.Metrics.push_back({Name});
  for (const abi::Tensor &Tensor : Program.tensors()) {
    if (Tensor.role() != abi::ROLE_INPUT)
      continue;
    if (Tensor.shape().empty() ||
        std::cmp_not_equal(Tensor.shape(0), Samples.size()))
      throw Error("invalid program: input '{}' is not one batch",
                  Tensor.name());
    Staging.resize(std::max<size_t>(Staging.size(), Tensor.slice().bytes()));
  }

  Values.upload(Exec);
  Exec.set(control(abi::control::Seed), Seed);
  Exec.set(control(abi::control::Steps), Steps);
  Exec.set<uint64_t>(control(abi::control::FirstSample), 0);
  Exec.set<uint64_t>(BatchNumber, 0);
  Exec.set<uint64_t>(Rows, Samples.size());
  auto Initialize = [&](const abi::CommandList &List, bool OfModel) {
    run(List);
    if (checkFailed())
      throw Error("initialization: {}", describeCheck(nullptr));
    for (const auto &[Tensor, Value] : Stored)
      if (isWeight(*Tensor) == OfModel)
        uploadTensor(Exec, *Tensor, Value);
  };
  Initialize(Program.init_model(), /*OfModel=*/true);
  Initialize(Program.init_optimizer(), /*OfModel=*/false);
}

void Stepper::run(const abi::CommandList &List) {
  Exec.run(List);
  Exec.device().download(abi::REPORT, 0, Reports);
}

void Stepper::runBatch(const abi::CommandList &List, const Dataset &Set,
                       uint64_t Number, uint64_t First, uint64_t Real) {
  for (uint64_t Row = 0; Row < Samples.size(); ++Row)
    Samples[Row] =
        Row < Real ? Set.sampleAt(Seed, First + Row) : Samples[Real - 1];
  for (const Column &Source : Set.Columns) {
    size_t Size = Source.sampleBytes();
    for (uint64_t Row = 0; Row < Samples.size(); ++Row)
      Source.read(Samples[Row], Staging.data() + Row * Size);
    Exec.write(Source.input(), std::span(Staging).first(Samples.size() * Size));
  }
  Exec.set(BatchNumber, Number);
  Exec.set(Rows, Real);
  run(List);
  for (Total &Next : Totals) {
    Next.Sum += reported<float>(*Next.SumReport);
    Next.Count += reported<int64_t>(*Next.CountReport);
  }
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

StepRecord Stepper::train(const Dataset &Set, uint64_t Batches) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  uint64_t Batch = Samples.size();
  runBatch(Exec.program().train(), Set, Batches, Batches * Batch, Batch);
  if (checkFailed())
    throw Error("step {}: {}", Batches + 1, describeCheck(&Set));
  std::chrono::duration<double, std::milli> Taken = Clock::now() - Start;
  return {.Step = Batches + 1,
          .Means = &takeMeans(Batch),
          .Rate = reported<float>(Rate),
          .GradNorm = reported<float>(GradNorm),
          .Milliseconds = Taken.count()};
}

const abi::CommandList &Stepper::evaluationFor(uint64_t Remaining) const {
  const abi::CommandList *Choice = nullptr;
  for (const abi::CommandList &List : Exec.program().evaluate()) {
    Choice = &List;
    if (List.rows() <= Remaining)
      break;
  }
  if (!Choice || Choice->rows() == 0 || Choice->rows() > Samples.size())
    throw Error("invalid program: it has no list to evaluate a batch with");
  return *Choice;
}

const Scores &Stepper::validate(const Dataset &Set) {
  for (uint64_t Done = 0, Number = 0; Done < Set.Size; ++Number) {
    const abi::CommandList &List = evaluationFor(Set.Size - Done);
    uint64_t Real = std::min(List.rows(), Set.Size - Done);
    runBatch(List, Set, Number, Done, Real);
    if (checkFailed())
      throw Error("validation: {}", describeCheck(&Set));
    Done += Real;
  }
  return takeMeans(Set.Size);
}

bool Stepper::gradientFailed() const {
  return reported<int32_t>(Fault) == abi::GradientNotFinite;
}

bool Stepper::checkFailed() const {
  return reported<int32_t>(Fault) != abi::NoFault && !gradientFailed();
}

std::string Stepper::describeCheck(const Dataset *Set) const {
  int32_t Code = reported<int32_t>(Fault);
  if (Code < abi::FirstCheckFault ||
      Code - abi::FirstCheckFault >= Exec.program().checks_size())
    return fmt::format("the program reports the unknown fault {}", Code);
  const abi::Check &Check = Exec.program().checks(Code - abi::FirstCheckFault);

  std::string Text = fmt::format(
      "{} {} is out of range at {}, which takes 0 to {}", Check.what(),
      reported<int64_t>(report(abi::report::FaultValue)), Check.location(),
      Check.limit() - 1);
  if (!Check.source().empty())
    Text += fmt::format("\n  it comes from input '{}'", Check.source());
  if (!Set || Set->Columns.empty() || Check.per_row() <= 0)
    return Text;
  uint64_t Row =
      reported<int64_t>(report(abi::report::FaultPosition)) / Check.per_row();
  const Column *Source = &Set->Columns.front();
  for (const Column &Next : Set->Columns)
    if (Next.input().name() == Check.source())
      Source = &Next;
  if (Row < Samples.size())
    Text += fmt::format("\n  in {} (counting from 0)",
                        Source->describe(Samples[Row]));
  return Text;
}

} // namespace ingot::runtime
