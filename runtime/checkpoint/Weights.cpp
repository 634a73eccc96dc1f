#include "runtime/checkpoint/Weights.h"

#include "runtime/checkpoint/WeightSource.h"
#include "runtime/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace ingot::runtime {

bool isWeight(const abi::Tensor &Tensor) {
  return Tensor.role() == abi::ROLE_PARAMETER ||
         Tensor.role() == abi::ROLE_FROZEN || Tensor.role() == abi::ROLE_STATE;
}

/// The names that some glob matches and no "!glob" does. Exclusions alone
/// exclude from everything.
static std::set<std::string> matchGlobs(std::span<const std::string> Globs,
                                        std::span<const std::string> Names) {
  auto Excludes = [](const std::string &Glob) { return Glob.starts_with('!'); };
  std::set<std::string> Included;
  std::set<std::string> Excluded;
  if (!Globs.empty() && std::ranges::all_of(Globs, Excludes))
    Included.insert(Names.begin(), Names.end());
  for (const std::string &Glob : Globs) {
    std::string Pattern = Glob.substr(Excludes(Glob) ? 1 : 0);
    bool Matched = false;
    for (const std::string &Name : Names)
      if (::fnmatch(Pattern.c_str(), Name.c_str(), 0) == 0) {
        (Excludes(Glob) ? Excluded : Included).insert(Name);
        Matched = true;
      }
    if (!Matched)
      throw UsageError("--fresh '{}' matches no tensor of the model{}", Glob,
                       suggest(Pattern, Names));
  }
  for (const std::string &Name : Excluded)
    Included.erase(Name);
  return Included;
}

static bool fits(const StoredTensor &Stored, const abi::Tensor &Tensor) {
  return Stored.Type && isFloat(*Stored.Type) == isFloat(typeOf(Tensor)) &&
         std::ranges::equal(Stored.Shape, shapeOf(Tensor));
}

Weights openWeights(const abi::Program &Program,
                    std::span<const std::string> Paths,
                    std::span<const std::string> Fresh) {
  std::vector<std::string> Names;
  for (const abi::Tensor &Tensor : Program.tensors())
    if (isWeight(Tensor))
      Names.push_back(Tensor.name());
  std::set<std::string> Skipped = matchGlobs(Fresh, Names);
  if (Paths.empty())
    return {};

  std::set<std::string> Wanted(Names.begin(), Names.end());
  TensorFile Files;
  for (const std::string &Path : Paths)
    overlay(Files, openWeightSource(Path, Wanted));
  std::vector<std::string> Unused;
  for (const auto &[Name, Stored] : Files.Tensors)
    if (!Wanted.contains(Name))
      Unused.push_back(Name);

  Weights Result = {{}, std::move(Files.Notes)};
  std::vector<std::string> Problems;
  for (const abi::Tensor &Tensor : Program.tensors()) {
    const std::string &Name = Tensor.name();
    if (!isWeight(Tensor) || Skipped.contains(Name))
      continue;
    auto Stored = Files.Tensors.find(Name);
    if (Stored == Files.Tensors.end())
      Problems.push_back(
          fmt::format("'{}' is {} in the model, but missing from '{}'{}", Name,
                      describeType(Tensor), fmt::join(Paths, "', '"),
                      suggest(Name, Unused)));
    else if (!fits(Stored->second, Tensor))
      Problems.push_back(fmt::format(
          "'{}' is {} in the model, but {} in '{}'", Name, describeType(Tensor),
          Stored->second.describeType(), Stored->second.Path));
    else
      Result.Tensors.emplace_back(&Tensor, Stored->second);
  }
  if (!Problems.empty())
    throw Error("the weights do not fit the model (--fresh GLOB initializes "
                "tensors instead of loading them):{}",
                listSome(Problems));
  if (!Unused.empty())
    note(fmt::format(
        "these tensors of the weights are unused by the model:\n  {}",
        fmt::join(describeUnused(Files, Wanted), "\n  ")));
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

void saveWeights(Executor &Exec, const std::filesystem::path &Path,
                 WeightSet Which, Metadata Notes) {
  if (!Exec.job().isFirst())
    return;
  TensorNames Tensors;
  for (const abi::Tensor &Tensor : Exec.program().tensors())
    if (isWeight(Tensor) &&
        (Which != WeightSet::Trained || Tensor.role() != abi::ROLE_FROZEN))
      Tensors.try_emplace(Tensor.name(), &Tensor);
    else if (Which == WeightSet::Averaged && Tensor.role() == abi::ROLE_AVERAGE)
      Tensors[Tensor.name()] = &Tensor;
  // PyTorch's layouts, which Hugging Face's loaders ask to be told.
  Notes["format"] = "pt";
  AtomicFile Out(Path);
  writeSafetensors(Exec, Tensors, Notes,
                   [&](std::span<const std::byte> Bytes) { Out.write(Bytes); });
  Out.commit();
}

} // namespace ingot::runtime
