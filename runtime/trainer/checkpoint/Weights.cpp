#include "runtime/trainer/checkpoint/Weights.h"

#include "runtime/abi/Globs.h"
#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/UnusedWeights.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace ingot::runtime {

bool isWeight(const abi::Tensor &Tensor) {
  return Tensor.role() == abi::ROLE_PARAMETER ||
         Tensor.role() == abi::ROLE_FROZEN || Tensor.role() == abi::ROLE_STATE;
}

std::set<std::string> findFresh(const abi::Program &Program,
                                const WeightFlags &Flags) {
  std::vector<std::string> Names;
  for (const abi::Tensor &Tensor : Program.tensors())
    if (isWeight(Tensor))
      Names.push_back(Tensor.name());
  for (const std::string &Glob : Flags.Fresh)
    if (std::ranges::none_of(Names, std::bind_front(abi::matches, Glob)))
      throw UsageError(
          "--fresh '{}' matches no tensor of the model{}", Glob,
          suggest(Glob.substr(abi::excludes(Glob) ? 1 : 0), Names));
  std::erase_if(Names, [&](const std::string &Name) {
    return !abi::selects(Flags.Fresh, Name);
  });
  return {Names.begin(), Names.end()};
}

static bool fits(const StoredTensor &Stored, const abi::Tensor &Tensor) {
  return Stored.Type && isFloat(*Stored.Type) == isFloat(typeOf(Tensor)) &&
         std::ranges::equal(Stored.Shape, shapeOf(Tensor));
}

/// Leaves what holds for the weights in any model.
static void forgetModel(Metadata &Notes) {
  std::erase_if(Notes, [](const auto &Note) {
    return !Note.first.starts_with("ingot.") ||
           Note.first.starts_with("ingot.forward.");
  });
}

Weights openWeights(const abi::Program &Program, const WeightFlags &Flags) {
  WantedTensors Wanted = {{}, findFresh(Program, Flags)};
  if (Flags.Weights.empty())
    return {};
  for (const abi::Tensor &Tensor : Program.tensors())
    if (isWeight(Tensor))
      Wanted.Shapes[Tensor.name()].assign(Tensor.shape().begin(),
                                          Tensor.shape().end());
  std::vector<std::string> Excused(Program.unused().begin(),
                                   Program.unused().end());
  Excused.insert(Excused.end(), Flags.Unused.begin(), Flags.Unused.end());

  TensorFile Files;
  UnusedWeights Unused;
  std::vector<std::string> Spare, Advice;
  bool IsOtherModel = !Flags.Fresh.empty();
  for (const std::string &Argument : Flags.Weights) {
    WeightSource Source = openWeightSource(Argument, Wanted);
    Unused.add(Source, [&](const std::string &Name) {
      return abi::selects(Excused, Name);
    });
    for (const auto &[Name, Tensor] : Source.Unused)
      Spare.push_back(Name);
    Advice.insert(Advice.end(), Source.Advice.begin(), Source.Advice.end());
    IsOtherModel |= Source.IsPrefixed;
    if (Source.IsGuessed)
      forgetModel(Source.Used.Notes);
    overlay(Files, std::move(Source.Used));
  }
  if (IsOtherModel || Unused.AnyExcused)
    forgetModel(Files.Notes);

  Weights Result = {{}, std::move(Files.Notes)};
  std::vector<std::string> Problems;
  for (const abi::Tensor &Tensor : Program.tensors()) {
    const std::string &Name = Tensor.name();
    if (!isWeight(Tensor) || Wanted.Fresh.contains(Name))
      continue;
    auto Stored = Files.Tensors.find(Name);
    if (Stored == Files.Tensors.end())
      Problems.push_back(
          fmt::format("'{}' is {} in the model, but missing from '{}'{}", Name,
                      describeType(Tensor), fmt::join(Flags.Weights, "', '"),
                      suggest(Name, Spare)));
    else if (!fits(Stored->second, Tensor))
      Problems.push_back(fmt::format(
          "'{}' is {} in the model, but {} in '{}'", Name, describeType(Tensor),
          Stored->second.describeType(), Stored->second.Path));
    else
      Result.Tensors.emplace_back(&Tensor, Stored->second);
  }
  if (!Problems.empty())
    throw Error("the weights do not fit the model (--fresh GLOB initializes "
                "tensors instead of loading them):{}{}",
                listSome(Problems),
                Advice.empty()
                    ? ""
                    : fmt::format("\n  their names suit several parts of the "
                                  "model; say which, as in {}",
                                  fmt::join(Advice, " ")));
  if (!Unused.Missed.empty())
    throw Error("these tensors of the weights are unused by the model, so it "
                "computes something else than theirs did (check its sizes, or "
                "leave them out with --unused GLOB):{}",
                listSome(Unused.Missed));
  if (!Unused.Harmless.empty())
    note(fmt::format(
        "these tensors of the weights are unused by the model:\n  {}",
        fmt::join(Unused.Harmless, "\n  ")));
  return Result;
}

void shareWeights(Executor &Exec, Weights &Stored) {
  Communicator &Job = Exec.job();
  const auto &Tensors = Exec.program().tensors();
  std::map<const abi::Tensor *, int> Numbers;
  for (int Number = 0; Number < Tensors.size(); ++Number)
    Numbers[&Tensors[Number]] = Number;
  std::vector<int> Opened;
  for (const auto &[Tensor, Value] : Stored.Tensors)
    Opened.push_back(Numbers.at(Tensor));

  std::vector<uint8_t> Message =
      nlohmann::json::to_cbor({{"notes", Stored.Notes}, {"opened", Opened}});
  Message.resize(Job.gather(Message.size()).front());
  Job.broadcast(std::as_writable_bytes(std::span(Message)));
  if (Job.isFirst())
    return;
  nlohmann::json Content = nlohmann::json::from_cbor(Message);
  Stored = {{}, Content["notes"].get<Metadata>()};
  for (int Number : Content["opened"])
    Stored.Tensors.emplace_back(&Tensors[Number], StoredTensor{});
}

} // namespace ingot::runtime
