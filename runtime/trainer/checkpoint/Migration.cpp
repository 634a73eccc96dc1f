#include "runtime/trainer/checkpoint/Migration.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"
#include "runtime/io/data/Exposure.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace fs = std::filesystem;

using Json = nlohmann::json;

namespace ingot::runtime {

static constexpr const char *ModelVariable = "INGOT_STORED_MODEL";

/// Finds the best validation, and counts those that follow it.
static void findBest(const RunFolder &Folder, RunFacts &Facts) {
  std::string Name = Facts.bestMetric();
  std::ifstream Log(Folder.metrics());
  for (std::string Text; Facts.BestScore && std::getline(Log, Text);) {
    if (Text.find("\"validation\"") == std::string::npos)
      continue;
    Json Line = Json::parse(Text, nullptr, /*allow_exceptions=*/false);
    if (!Line.is_object() || !Line["step"].is_number_unsigned() ||
        !Line["validation"].is_object() || Line["step"] > Facts.Batches)
      return;
    if (Facts.BestStep)
      ++Facts.Stale;
    else if (Line["validation"][Name] == *Facts.BestScore)
      Facts.BestStep = Line["step"].get<uint64_t>();
  }
}

void migrate(Checkpoint &Stored) {
  if (Stored.Version >= WholeVersion)
    return;
  Metadata &Notes = Stored.Content.Notes;
  Metadata Defaults;
  encodeFacts({}, Defaults);
  Notes.merge(Defaults);
  RunFacts Facts = decodeFacts(Notes);
  Exposure Old;
  Old.By = Exposure::Rule::Old;
  Old.Share = Facts.Holdout;
  Old.OldSamples = Facts.TrainingSamples;
  Old.OldShuffle = Facts.Shuffle;
  saveExposures(Notes, {&Old, 1});
  if (Stored.Version >= 2)
    return;
  findBest(RunFolder::around(Stored.Path), Facts);
  encodeFacts(Facts, Notes);

  // See Forward.h. Which of these the model reads is unknown.
  Notes["ingot.seed"] = Notes["seed"];
  Notes["ingot.steps"] = Notes["steps"];
  auto Counter =
      Stored.Content.Tensors.find(std::string("optimizer/") + abi::StepCounter);
  if (Counter != Stored.Content.Tensors.end() &&
      Counter->second.describeType() == "i64[]")
    Notes["ingot.step"] = std::to_string(
        loadUnaligned<int64_t>(Counter->second.Runs.front().Bytes.data()));
  for (const auto &[Name, Value] : Facts.OptionValues)
    if (parseNumber<double>(Value))
      Notes["ingot.option." + Name] = Value;
}

void migrateWeights(const SharedBytes &File, Metadata &Notes) {
  // No other writer puts this key first, and later releases add the note.
  std::string_view Header =
      asText(File.Bytes)
          .substr(sizeof(uint64_t), loadUnaligned<uint64_t>(File.Bytes.data()));
  if (Notes.contains(ExposureKey) ||
      Header.find(R"(":{"data_offsets":[)") == std::string_view::npos)
    return;
  Exposure Old;
  Old.By = Exposure::Rule::Old;
  saveExposures(Notes, {&Old, 1});
}

void supplyAverages(const abi::Program &Program, const Checkpoint &Stored,
                    std::map<std::string, StoredTensor> &Tensors) {
  if (Stored.Version >= 2)
    return;
  for (const abi::Tensor &Tensor : Program.tensors())
    if (auto State = Tensors.find("state/" + Tensor.name());
        Tensor.role() == abi::ROLE_AVERAGE && State != Tensors.end())
      Tensors.try_emplace("average/" + Tensor.name(), State->second);
}

/// The files and definitions of an origin, in an order that does not depend on
/// their paths, with no white space and no setting for speed or memory. Empty
/// if it has no text.
static std::vector<std::string> textsOf(std::string_view Origin) {
  Json Root = Json::parse(Origin, nullptr, /*allow_exceptions=*/false);
  std::vector<std::string> Texts;
  if (!Root.is_object() || !Root["files"].is_object())
    return Texts;
  for (const char *Part : {"files", "definitions"})
    for (const Json &Each : Root[Part]) {
      std::string Text = Each.is_string() ? Each.get<std::string>() : "";
      std::erase_if(Text,
                    [](unsigned char Byte) { return std::isspace(Byte) != 0; });
      auto IsSet = [&](const char *Setting) {
        return Text.starts_with(std::string(Setting) + "=");
      };
      constexpr std::array Neutral{"precision",   "loss_scale", "memory",
                                   "micro_batch", "recompute",  "attention",
                                   "replicas",    "shard",      "norm_group",
                                   "offload",     "host_memory"};
      if (!Text.empty() && std::ranges::none_of(Neutral, IsSet))
        Texts.push_back(std::move(Text));
    }
  std::ranges::sort(Texts);
  return Texts;
}

/// An origin has stars in place of the bytes of a string that it hides.
static bool isSameText(std::string_view Ours, std::string_view Theirs) {
  char Quote = 0;
  return std::ranges::equal(Ours, Theirs, [&](char Our, char Their) {
    if (Our == Their && (Quote == 0 ? Our == '"' || Our == '\'' : Our == Quote))
      Quote = Quote == 0 ? Our : '\0';
    return Our == Their || (Quote != 0 && (Our == '*' || Their == '*'));
  });
}

/// Batch norm in 0.1 followed the split of the batch, so such a run goes on
/// only with a `norm_group`, and any other only without.
static bool mayNormAlike(const abi::Program &Program, std::string_view Origin) {
  Json Root = Json::parse(Origin);
  std::string Text = Root["files"].dump() + Root["definitions"].dump();
  bool Splits = Text.find("micro_batch") != std::string::npos ||
                Text.find("replicas") != std::string::npos;
  return std::ranges::all_of(
      Program.fingerprint(), [&](const abi::Fingerprint &Part) {
        return Part.part() != "norm_group" || (Part.hash() != 0) == Splits;
      });
}

Metadata recoverModel(const abi::Program &Program, const Checkpoint &Stored) {
  fs::path Path = RunFolder::around(Stored.Path).origin();
  if (!fs::exists(Path))
    return {};
  SharedBytes Origin = readFile(Path);
  if (const char *Left = std::getenv(ModelVariable))
    if (Json Compiled = Json::parse(Left); Compiled["origin"] == hashOf(Origin))
      return Compiled["model"].get<Metadata>();

  std::vector<std::string> Texts = textsOf(asText(Origin.Bytes));
  if (Texts.empty())
    return {};
  if (std::ranges::equal(textsOf(Program.origin()), Texts, isSameText) &&
      mayNormAlike(Program, asText(Origin.Bytes)))
    return describeModel(Program);
  throw Error("checkpoint '{}' may be of a different model: it is from Ingot "
              "0.1, and the text in '{}' is not this executable's\n  resume it "
              "once with `ingot train`, which can compare the two; if you know "
              "them to be one model, remove that file",
              Stored.Path.string(), Path.string());
}

void compileStoredText(const RunFolder &Folder, const OriginCompiler &Compile) {
  RunFolder::Paths Files = Folder.checkpoints();
  Files.push_back(Folder.failure());
  if (!fs::exists(Folder.origin()) ||
      std::ranges::none_of(Files, [](const fs::path &Path) {
        std::optional<Checkpoint> Stored = peekCheckpoint(Path);
        return Stored && Stored->Facts.Model.empty();
      }))
    return;
  SharedBytes Origin = readFile(Folder.origin());
  std::optional<abi::Program> Then = Compile(asText(Origin.Bytes));
  if (!Then)
    return;
  // A variable holds at most 128 KiB, and layers only make a message better.
  constexpr size_t MostParts = 1000;
  Metadata Model = describeModel(*Then);
  if (Model.size() > MostParts)
    std::erase_if(Model, [](const auto &Part) {
      return Part.first.starts_with("fingerprint.layer ");
    });
  Json Compiled = {{"origin", hashOf(Origin)}, {"model", Model}};
  ::setenv(ModelVariable, Compiled.dump().c_str(), 1);
}

} // namespace ingot::runtime
