#include "runtime/trainer/predict/Predictor.h"

#include "runtime/abi/Names.h"
#include "runtime/abi/Roles.h"
#include "runtime/engine/core/Program.h"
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

/// A program of one replica, whose evaluate lists are those of \p Output. It
/// has no room for gradients or optimizer state, where those come last.
static abi::Program narrow(const TrainedModel &Model,
                           const abi::Output &Output) {
  abi::Program Program = Model.Program;
  *Program.mutable_evaluate() = Output.lists();
  Program.clear_outputs();
  Program.clear_train();
  Program.clear_shorter();
  Program.clear_init_optimizer();
  Program.mutable_recipe()->clear_replicas();
  Program.mutable_recipe()->clear_memory();

  if (Program.has_init_served())
    Program.mutable_init_model()->Swap(Program.mutable_init_served());
  // A check with a message may be one that initialization makes.
  if (const WeightFlags &Flags = Model.Settings.Loading;
      !Flags.Weights.empty() && Flags.Fresh.empty() &&
      std::ranges::all_of(Program.checks(), &std::string::empty,
                          &abi::Check::message))
    Program.clear_init_model();
  Program.clear_tensors();
  for (const abi::Tensor &Tensor : Model.Program.tensors()) {
    if (abi::onlyTrains(Tensor))
      continue;
    abi::Tensor &Own = *Program.add_tensors() = Tensor;
    if (Tensor.has_served()) {
      *Own.mutable_slice() = Tensor.served();
      Own.set_sharded(false);
    }
  }
  for (abi::Arena Arena : {abi::PERSISTENT, abi::HOST}) {
    uint64_t End = 0;
    for (const abi::Tensor &Tensor : Program.tensors())
      if (const abi::Slice &Slice = Tensor.slice(); Slice.arena() == Arena)
        End = std::max(End, Slice.offset() + Slice.bytes());
    Program.set_arena_bytes(Arena, End);
  }
  if (Program.evaluate().empty())
    throw Error("invalid program: output '{}' has no list", Output.name());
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
                             &Output)),
      Mixes(Output.mixes()) {
  requireWeights(Program, Model.Settings.Loading);
}

void Predictor::load(uint64_t Rows) {
  auto &Lists = *Program.mutable_evaluate();
  for (uint64_t Most = rowsFor(Rows); Lists[0].rows() > Most;)
    Lists.erase(Lists.begin());
  uint64_t Temporaries = Program.init_model().temporary_bytes();
  for (const abi::CommandList &List : Lists)
    Temporaries = std::max(Temporaries, List.temporary_bytes());
  Program.set_arena_bytes(abi::TEMPORARY, Temporaries);
  verifyProgram(Program);

  Exec.emplace(Program, Model.MakeDevice(Program));
  Batches.emplace(*Exec, Scalars.Seed, Scalars.Steps);
  Values.upload(*Exec);
  Exec->set(Exec->tensor(abi::ROLE_OPTIMIZER, abi::StepCounter), Scalars.Step);
  Batches->initialize(Program.init_model());
  for (const auto &[Tensor, Value] : std::exchange(Stored.Tensors, {}))
    uploadTensor(*Exec, *Tensor, Value);
}

// The largest list that the rows fill, unless one padded run of the next larger
// costs less than the runs of that.
const abi::CommandList &Predictor::listFor(uint64_t Remaining) const {
  // A run reads all the weights, which takes about as long as this many rows.
  constexpr uint64_t RowsPerRun = 8;
  const abi::CommandList *Larger = nullptr;
  for (const abi::CommandList &List : Program.evaluate()) {
    if (List.rows() > Remaining) {
      Larger = &List;
      continue;
    }
    uint64_t Runs = (Remaining + List.rows() - 1) / List.rows();
    bool Pads =
        Larger && !Mixes &&
        Larger->rows() + RowsPerRun <= Runs * (List.rows() + RowsPerRun);
    return Pads ? *Larger : List;
  }
  return *Program.evaluate().rbegin();
}

std::byte *Predictor::stage(uint64_t Remaining, uint64_t First) {
  Staged = &listFor(Remaining);
  return Batches->stage(
      {.FirstSample = First, .Rows = std::min(Remaining, Staged->rows())});
}

void Predictor::finish(const Step::RowNamer &Name) {
  Batches->collect();
  if (Batches->checkFailed())
    throw Error("{}", Batches->describeFailedCheck(Name));
}

void Predictor::read(uint64_t Offset, std::span<std::byte> Bytes) {
  Exec->device().download(abi::TEMPORARY, Offset, Bytes);
}

} // namespace ingot::runtime
