#include "runtime/trainer/checkpoint/Forward.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

/// Whether validation, or with \p OrOutputs any output, reads the tensor.
static bool reads(const abi::Program &Program, abi::Role Role,
                  std::string_view Name, bool OrOutputs) {
  const abi::Tensor *Tensor = findTensor(Program, Role, Name);
  auto Needs = [&](const abi::Output &Output) {
    return touches(Output.lists(), *Tensor);
  };
  return Tensor &&
         (touches(Program.evaluate(), *Tensor) ||
          (OrOutputs && std::ranges::any_of(Program.outputs(), Needs)));
}

/// Those of \p Values that are numbers which the forward pass reads.
static Options::Values keepRead(const abi::Program &Program,
                                Options::Values Values, bool OrOutputs) {
  std::erase_if(Values, [&](const auto &Named) {
    return !reads(Program, abi::ROLE_OPTION, Named.first, OrOutputs);
  });
  return Values;
}

static Metadata forwardParts(const abi::Program &Program) {
  Metadata Parts;
  for (const abi::Fingerprint &Part : Program.forward())
    Parts[Part.part()] = fmt::format("{:016x}", Part.hash());
  return Parts;
}

static Metadata definedConstants(const abi::Program &Program) {
  Metadata Defined;
  for (const abi::Definition &Given : Program.definitions())
    if (Given.name() != "steps" && Given.name() != "epochs")
      Defined[Given.name()] = Given.value();
  return Defined;
}

Metadata describeForward(const abi::Program &Program, const Options &Values,
                         const ForwardScalars &Scalars) {
  Metadata Notes;
  addSection(Notes, "ingot.option.", keepRead(Program, Values.values(), true));
  addSection(Notes, "ingot.default.",
             keepRead(Program, Options(Program, {}).values(), true));
  if (reads(Program, abi::ROLE_OPTIMIZER, abi::StepCounter, true))
    Notes["ingot.step"] = fmt::to_string(Scalars.Step);
  if (reads(Program, abi::ROLE_CONTROL, abi::control::Steps, true))
    Notes["ingot.steps"] = fmt::to_string(Scalars.Steps);
  if (reads(Program, abi::ROLE_CONTROL, abi::control::Seed, true))
    Notes["ingot.seed"] = fmt::to_string(Scalars.Seed);

  Metadata Parts = forwardParts(Program);
  Notes["ingot.forward.loss"] = Parts["loss"];
  for (const auto &[Name, Hash] : sectionOf(Parts, "output "))
    Notes["ingot.forward.outputs"] += Hash + " ";
  addSection(Notes, "ingot.forward.defined.", definedConstants(Program));
  return Notes;
}

uint64_t hashScoring(const abi::Program &Program, const Options &Values,
                     std::string_view Name) {
  std::string Text = forwardParts(
      Program)[Name == "loss" ? "loss" : fmt::format("metric {}", Name)];
  for (const auto &[Option, Value] : keepRead(Program, Values.values(), false))
    Text += fmt::format(" {}={}", Option, Value);
  return hashOf(Text);
}

void inheritForward(const abi::Program &Program, const Weights &Stored,
                    Options &Values) {
  Values.inherit(
      keepRead(Program, sectionOf(Stored.Notes, "ingot.option."), true),
      sectionOf(Stored.Notes, "ingot.default."), Options::Source::Weights);
}

/// A difference is meant if -D says so: no definition of the weights' own run
/// is left out, and some constant has another value than it had there.
static void checkSameForward(const abi::Program &Program, const Metadata &Notes,
                             const abi::Output *Output) {
  Metadata Then = sectionOf(Notes, "ingot.forward.");
  Metadata Now = forwardParts(Program);
  bool IsSame =
      !Then.contains("loss") || Then["loss"] == Now["loss"] ||
      (Output && Then["outputs"].find(Now["output " + Output->name()] + " ") !=
                     std::string::npos);
  if (IsSame)
    return;
  Metadata Had = sectionOf(Then, "defined.");
  Metadata Has = definedConstants(Program);
  std::string Lacking;
  for (const auto &[Name, Value] : Had)
    if (!Has.contains(Name))
      Lacking +=
          fmt::format(" -D {0}{1}={2}{0}",
                      Value.find_first_of(" [") == std::string::npos ? "" : "'",
                      Name, Value.empty() ? "..." : Value);
  if (Lacking.empty() && Had != Has)
    return note("-D makes this another model than the one that the weights "
                "were trained in");
  throw Error("the model computes something else than the one that trained "
              "these weights: {}\n  "
              "to use them in this one all the same, add --model-changed",
              Lacking.empty() ? "its text has changed"
                              : "that was built with" + Lacking);
}

ForwardScalars restoreForward(const abi::Program &Program,
                              const Weights &Stored, const ForwardFlags &Flags,
                              Options &Values, const abi::Output *Output) {
  if (!Flags.ModelChanged)
    checkSameForward(Program, Stored.Notes, Output);
  Values.inherit(
      keepRead(Program, sectionOf(Stored.Notes, "ingot.option."), false), {},
      Options::Source::Weights);

  auto Choose = [&](std::optional<uint64_t> Flag, const char *Key) {
    auto Note = Stored.Notes.find(Key);
    return Flag || Note == Stored.Notes.end()
               ? Flag
               : parseNumber<uint64_t>(Note->second);
  };
  std::optional<uint64_t> Step = Choose(Flags.Step, "ingot.step");
  std::optional<uint64_t> Steps = Choose(Flags.Steps, "ingot.steps");
  bool IsLoaded = !Stored.Tensors.empty();
  if (!Step && IsLoaded &&
      reads(Program, abi::ROLE_OPTIMIZER, abi::StepCounter, false))
    throw Error("the model reads `step`, and the weights do not say at which "
                "one they were saved; give it with --step N");
  // Counting epochs would take the training data.
  if (!Steps && (IsLoaded || Step) && Program.recipe().has_epochs() &&
      reads(Program, abi::ROLE_CONTROL, abi::control::Steps, false))
    throw Error("the model reads `steps`, and the weights do not say how long "
                "their run was; give that with --step N/STEPS");
  return {Choose(Flags.Seed, "ingot.seed").value_or(0), Step.value_or(0),
          Steps.value_or(std::max<uint64_t>(Program.recipe().steps(), 1))};
}

} // namespace ingot::runtime
