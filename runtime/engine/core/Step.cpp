#include "runtime/engine/core/Step.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"

#include <algorithm>
#include <cassert>

namespace ingot::runtime {

const abi::Tensor &Step::control(const char *Name) const {
  const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_CONTROL, Name);
  if (Tensor.slice().arena() != abi::INPUT ||
      Tensor.slice().bytes() != sizeof(uint64_t))
    throw Error("invalid program: control '{}' is not an i64 among the inputs",
                Name);
  return Tensor;
}

const abi::Tensor &Step::report(std::string_view Name) const {
  const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_REPORT, Name);
  if (Tensor.slice().arena() != abi::REPORT)
    throw Error("invalid program: report '{}' is in the wrong arena", Name);
  return Tensor;
}

const abi::Tensor *Step::findReport(std::string_view Name) const {
  return Exec.find(abi::ROLE_REPORT, Name) ? &report(Name) : nullptr;
}

Step::Step(Executor &Exec, uint64_t Seed, uint64_t Steps)
    : Exec(Exec), FixedControls{{&control(abi::control::Seed), Seed},
                                {&control(abi::control::Steps), Steps}},
      BatchNumber(control(abi::control::BatchNumber)),
      FirstSample(control(abi::control::FirstSample)),
      Rows(control(abi::control::Rows)), Fault(report(abi::report::Fault)),
      Reports(arenaBytes(Exec.program(), abi::REPORT)) {
  if (Exec.find(abi::ROLE_CONTROL, abi::control::Replica))
    FixedControls.emplace_back(&control(abi::control::Replica),
                               Exec.job().place().Rank);
}

void Step::initialize(const abi::CommandList &List) {
  assert(isIdle() && "a batch is in flight");
  stage({});
  submit(List);
  collect();
  if (checkFailed())
    throw Error("initialization: {}", describeFailedCheck(nullptr));
}

std::byte *Step::stage(const Batch &Next) {
  assert(hasRoom() && "the device holds all the batches it can");
  std::byte *Inputs = Exec.device().stage().data();
  auto Put = [&](const abi::Tensor &Control, uint64_t Value) {
    std::memcpy(Inputs + Control.slice().offset(), &Value, sizeof(Value));
  };
  for (auto [Control, Value] : FixedControls)
    Put(*Control, Value);
  Put(BatchNumber, Next.Number);
  Put(FirstSample, Next.FirstSample);
  Put(Rows, Next.Rows);
  return Inputs;
}

void Step::submit(PreparedList &List) {
  Exec.device().submit(List);
  ++Submitted;
}

void Step::collect() {
  assert(!isIdle() && "no batch is in flight");
  std::ranges::copy(Exec.device().collect(), Reports.begin());
  ++Collected;
}

bool Step::gradientFailed() const {
  return read<int32_t>(Fault) == abi::GradientNotFinite;
}

bool Step::checkFailed() const {
  return read<int32_t>(Fault) != abi::NoFault && !gradientFailed();
}

std::string Step::describeFailedCheck(const RowNamer &NameRow) const {
  const abi::Program &Program = Exec.program();
  auto Code = read<int32_t>(Fault);
  if (Code < abi::FirstCheckFault ||
      Code - abi::FirstCheckFault >= Program.checks_size())
    return fmt::format("the program reports the unknown fault {}", Code);

  const abi::Check &Check = Program.checks(Code - abi::FirstCheckFault);
  if (!Check.message().empty())
    return Check.message();
  std::string Text =
      fmt::format("{} {} is out of range at {}, which takes 0 to {}",
                  Check.what(), read<int64_t>(report(abi::report::FaultValue)),
                  Check.location(), Check.limit() - 1);
  if (!Check.source().empty())
    Text += fmt::format("\n  it comes from input '{}'", Check.source());
  if (NameRow && Check.per_row() > 0)
    Text +=
        "\n  in " + NameRow(Check.source(),
                            read<int64_t>(report(abi::report::FaultPosition)) /
                                Check.per_row());
  return Text;
}

} // namespace ingot::runtime
