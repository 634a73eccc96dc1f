#include "runtime/predict/Predictor.h"

#include "runtime/abi/Names.h"
#include "runtime/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

const abi::Output &chooseOutput(const abi::Program &Program,
                                const std::string &Name) {
  if (Program.outputs().empty())
    throw Error("the model has no 'output' line, so there is nothing to "
                "predict; add one such as 'output logits', and build it again");
  std::vector<std::string> Names;
  for (const abi::Output &Output : Program.outputs()) {
    if (Name.empty() ? Program.outputs_size() == 1 : Output.name() == Name)
      return Output;
    Names.push_back(Output.name());
  }
  if (Name.empty())
    throw UsageError("the model has several outputs; choose one with --output: "
                     "{}",
                     fmt::join(Names, ", "));
  throw UsageError("the model has no output '{}', but only {}{}", Name,
                   fmt::join(Names, ", "), suggest(Name, Names));
}

abi::Tensor sampleOf(const abi::Output &Output) {
  abi::Tensor Sample;
  Sample.set_name(Output.name());
  Sample.set_type(Output.type());
  *Sample.mutable_shape() = Output.shape();
  return Sample;
}

static bool onlyTrains(const abi::Tensor &Tensor) {
  return Tensor.role() == abi::ROLE_CARRIED ||
         Tensor.role() == abi::ROLE_AVERAGE ||
         (Tensor.role() == abi::ROLE_OPTIMIZER &&
          Tensor.name() != abi::StepCounter);
}

/// How much of the temporary arena \p List reaches.
static uint64_t temporaryBytes(const abi::CommandList &List) {
  uint64_t End = 0;
  for (const abi::Command &Command : List.commands())
    for (const abi::Slice *Slice : slicesOf(Command))
      if (Slice->arena() == abi::TEMPORARY)
        End = std::max(End, Slice->offset() + Slice->bytes());
  return End;
}

/// A program of one replica, whose evaluate lists are those of \p Output. It
/// has no room for gradients or optimizer state, where those come last.
static abi::Program narrow(const TrainedModel &Model,
                           const abi::Output &Output) {
  abi::Program Program = Model.Program;
  *Program.mutable_evaluate() = Output.lists();
  Program.clear_outputs();
  Program.clear_train();
  Program.clear_init_optimizer();
  Program.mutable_recipe()->clear_replicas();
  Program.mutable_recipe()->clear_memory();

  // A check with a message may be one that initialization makes.
  if (const WeightFlags &Flags = Model.Settings.Loading;
      !Flags.Weights.empty() && Flags.Fresh.empty() &&
      std::ranges::all_of(Program.checks(), &std::string::empty,
                          &abi::Check::message))
    Program.clear_init_model();
  Program.set_arena_bytes(abi::TEMPORARY,
                          std::max(Program.prediction_bytes(),
                                   temporaryBytes(Program.init_model())));

  Program.clear_tensors();
  uint64_t Persistent = 0;
  for (const abi::Tensor &Tensor : Model.Program.tensors()) {
    if (onlyTrains(Tensor))
      continue;
    *Program.add_tensors() = Tensor;
    if (const abi::Slice &Slice = Tensor.slice();
        Slice.arena() == abi::PERSISTENT)
      Persistent = std::max(Persistent, Slice.offset() + Slice.bytes());
  }
  Program.set_arena_bytes(abi::PERSISTENT, Persistent);
  if (Program.evaluate().empty())
    throw Error("invalid program: output '{}' has no list", Output.name());
  verifyProgram(Program);
  return Program;
}

/// Throws if the output depends on a tensor that no flag accounts for.
static void requireWeights(const abi::Program &Program,
                           const WeightFlags &Flags) {
  std::set<std::string> Fresh = findFresh(Program, Flags);
  for (const abi::Tensor &Tensor : Program.tensors())
    if (Flags.Weights.empty() && isWeight(Tensor) &&
        !Fresh.contains(Tensor.name()) && touches(Program.evaluate(0), Tensor))
      throw UsageError("the output depends on '{}', so it needs trained "
                       "weights; give them with "
                       "--weights, or ask for initial ones with --fresh '*'",
                       Tensor.name());
}

Predictor::Predictor(const TrainedModel &Model, const abi::Output &Output)
    : Model(Model), Program(narrow(Model, Output)),
      Values(Program, Model.Settings.Assignments),
      Stored(openWeights(Program, Model.Settings.Loading)),
      Scalars(restoreForward(Program, Stored, Model.Settings.Forward, Values,
                             &Output)) {
  requireWeights(Program, Model.Settings.Loading);
}

void Predictor::setControl(const char *Name, uint64_t Value) {
  Exec->set(Exec->tensor(abi::ROLE_CONTROL, Name), Value);
}

void Predictor::load() {
  Exec.emplace(Program, Model.MakeDevice(Program));
  Values.upload(*Exec);
  setControl(abi::control::Seed, Scalars.Seed);
  setControl(abi::control::Steps, Scalars.Steps);
  Exec->set(Exec->tensor(abi::ROLE_OPTIMIZER, abi::StepCounter), Scalars.Step);
  Exec->run(Program.init_model());
  if (std::optional<std::string> Failure = findFailedCheck(nullptr))
    throw Error("initialization: {}", *Failure);
  for (const auto &[Tensor, Value] : std::exchange(Stored.Tensors, {}))
    uploadTensor(*Exec, *Tensor, Value);
}

const abi::CommandList &Predictor::listFor(uint64_t Remaining) const {
  for (const abi::CommandList &List : Program.evaluate())
    if (List.rows() <= Remaining)
      return List;
  return *Program.evaluate().rbegin();
}

void Predictor::write(const abi::Tensor &Input,
                      std::span<const std::byte> Rows) {
  Exec->device().upload(abi::INPUT, Input.slice().offset(), Rows);
}

void Predictor::run(uint64_t Real, uint64_t First, const RowNamer &Name) {
  setControl(abi::control::Rows, Real);
  setControl(abi::control::FirstSample, First);
  Exec->run(listFor(Real));
  if (std::optional<std::string> Failure = findFailedCheck(Name))
    throw Error("{}", *Failure);
}

std::optional<std::string> Predictor::findFailedCheck(const RowNamer &Name) {
  auto Fault =
      Exec->get<int32_t>(Exec->tensor(abi::ROLE_REPORT, abi::report::Fault));
  if (Fault == abi::NoFault)
    return std::nullopt;
  auto Report = [&](const char *Key) {
    return Exec->get<int64_t>(Exec->tensor(abi::ROLE_REPORT, Key));
  };
  return describeFailedCheck(Program, Fault, Report, Name);
}

void Predictor::read(uint64_t Offset, std::span<std::byte> Bytes) {
  Exec->device().download(abi::TEMPORARY, Offset, Bytes);
}

} // namespace ingot::runtime
