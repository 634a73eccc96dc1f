#include "runtime/trainer/checkpoint/Checkpoint.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/Migration.h"

#include <algorithm>

namespace ingot::runtime {

// Each name starts with its role, so a change of role is a change of model.
TensorNames savedTensors(const abi::Program &Program) {
  const std::map<abi::Role, std::string> Prefixes = {
      {abi::ROLE_PARAMETER, "parameter/"},
      {abi::ROLE_FROZEN, "frozen/"},
      {abi::ROLE_STATE, "state/"},
      {abi::ROLE_OPTIMIZER, "optimizer/"},
      {abi::ROLE_AVERAGE, "average/"}};
  TensorNames Tensors;
  for (const abi::Tensor &Tensor : Program.tensors())
    if (auto Prefix = Prefixes.find(Tensor.role()); Prefix != Prefixes.end())
      Tensors[Prefix->second + Tensor.name()] = &Tensor;
  return Tensors;
}

bool isCheckpoint(const SharedBytes &File) {
  return File.Bytes.size() >= CheckpointMagic.size() + 2 * sizeof(uint64_t) &&
         asText(File.Bytes).starts_with(CheckpointMagic);
}

static Checkpoint parse(const SharedBytes &File,
                        const std::filesystem::path &Path, bool Verifies) {
  auto Parts = isCheckpoint(File) ? findParts(File) : std::nullopt;
  if (!Parts || (Verifies && !std::ranges::all_of(*Parts, isIntact)))
    throw DamagedCheckpoint(
        "checkpoint '{}' is damaged: its checksum does not match",
        Path.string());
  Checkpoint Stored;
  Stored.Path = Path;
  Stored.Version = versionOf(File);
  if (Stored.Version > PartsVersion)
    throw Error("checkpoint '{}' has version {}, but this executable reads up "
                "to version {}; build the model with a newer Ingot",
                Path.string(), Stored.Version, PartsVersion);
  Stored.Content = joinParts(*Parts, Path);
  migrate(Stored);
  Stored.Facts = decodeFacts(Stored.Content.Notes);
  return Stored;
}

Checkpoint parseCheckpoint(const SharedBytes &File,
                           const std::filesystem::path &Path) {
  return parse(File, Path, /*Verifies=*/true);
}

Checkpoint openCheckpoint(const std::filesystem::path &Path) {
  return parseCheckpoint(readFile(Path), Path);
}

std::optional<Checkpoint> peekCheckpoint(const std::filesystem::path &Path) {
  if (!std::filesystem::is_regular_file(Path))
    return std::nullopt;
  SharedBytes File = readFile(Path);
  try {
    return parse(File, Path, /*Verifies=*/false);
  } catch (const Error &) {
    return std::nullopt;
  }
}

static std::vector<std::string> compareRecipe(const RunFacts &Facts,
                                              const abi::Recipe &Recipe) {
  std::vector<std::string> Differences;
  auto Compare = [&](std::string_view Name, auto Now, auto Then) {
    if (Now != Then)
      Differences.push_back(fmt::format(
          "{} is {} in the model, but {} in the checkpoint", Name, Now, Then));
  };
  Compare("batch", Recipe.batch(), Facts.BatchSize);
  Compare("shuffle", Recipe.shuffle(), Facts.Shuffle);
  Compare("holdout", Recipe.holdout().share(), Facts.Holdout);
  return Differences;
}

static std::vector<std::string> compareFingerprint(Metadata Now,
                                                   Metadata Then) {
  auto Differs = [&](const std::string &Key) { return Now[Key] != Then[Key]; };
  Metadata Layers = sectionOf(Then, "layer ");
  // Those of a migrated checkpoint may be unknown.
  if (!Layers.empty())
    Layers.merge(sectionOf(Now, "layer "));

  std::vector<std::string> Differences;
  if (Differs("optimizer"))
    Differences.emplace_back("the optimizer differs, in its rule, its "
                             "arguments or its schedule");
  for (const char *Setting : {"clip", "ema"})
    if (Differs(Setting))
      Differences.push_back(fmt::format("'{}' differs", Setting));
  if (Then.contains("norm_group") && Now.contains("norm_group") &&
      Differs("norm_group")) {
    uint64_t Group = std::strtoull(Then["norm_group"].c_str(), nullptr, 16);
    Differences.push_back(
        Group == 0 ? "its batch norm took the whole batch; leave norm_group out"
                   : fmt::format("its batch norm took {0} samples at a time; "
                                 "resume it with -D norm_group={0}",
                                 Group));
  }
  if (!Differs("loss"))
    return Differences;
  Differences.emplace_back("the model computes its loss or state differently");
  for (const auto &[Layer, Hash] : Layers)
    if (Differs("layer " + Layer))
      Differences.push_back(fmt::format("the layer '{}' differs", Layer));
  return Differences;
}

/// Executables of one model differ in these, so they may come and go.
static bool isOfLossScaling(std::string_view Name) {
  constexpr std::string_view Prefix = "optimizer/";
  return Name.starts_with(Prefix) &&
         (Name.substr(Prefix.size()) == abi::LossScale ||
          Name.substr(Prefix.size()) == abi::LossScaleAge);
}

/// A frozen tensor is held in the executable's precision.
static bool canResume(const abi::Tensor &Tensor, const StoredTensor &Stored) {
  if (!Stored.Type || !std::ranges::equal(Stored.Shape, shapeOf(Tensor)))
    return false;
  return *Stored.Type == typeOf(Tensor) ||
         (Tensor.role() == abi::ROLE_FROZEN && isFloat(*Stored.Type) &&
          isFloat(typeOf(Tensor)));
}

Weights matchCheckpoint(const abi::Program &Program, const Checkpoint &Stored) {
  std::map<std::string, StoredTensor> Left = Stored.Content.Tensors;
  supplyAverages(Program, Stored, Left);
  Weights State = {{}, Stored.Content.Notes};

  std::vector<std::string> Differences =
      compareRecipe(Stored.Facts, Program.recipe());
  std::vector<std::string> OfOptimizer;
  auto Differ = [&](const std::string &Name, std::string_view Now,
                    std::string_view Then) {
    (Name.starts_with("optimizer/") ? OfOptimizer : Differences)
        .push_back(
            fmt::format("'{}' is {} in the model, but {} in the checkpoint",
                        Name, Now, Then));
  };
  for (const auto &[Name, Tensor] : savedTensors(Program)) {
    auto Found = Left.extract(Name);
    if (Found && canResume(*Tensor, Found.mapped()))
      State.Tensors.emplace_back(Tensor, std::move(Found.mapped()));
    else if (Found || !isOfLossScaling(Name))
      Differ(Name, describeType(*Tensor),
             Found ? Found.mapped().describeType() : "missing");
  }
  for (const auto &[Name, Tensor] : Left)
    if (!isOfLossScaling(Name))
      Differ(Name, "missing", Tensor.describeType());

  // The optimizer's tensors mostly echo the model's, so they come last.
  Differences.insert(Differences.end(), OfOptimizer.begin(), OfOptimizer.end());
  // Any of those would change the fingerprint too.
  RunFacts Facts = Stored.Facts;
  if (Differences.empty() && Facts.Model.empty())
    Facts.Model = recoverModel(Program, Stored);
  if (Differences.empty() && !Facts.Model.empty())
    Differences =
        compareFingerprint(sectionOf(describeModel(Program), "fingerprint."),
                           sectionOf(Facts.Model, "fingerprint."));
  if (!Differences.empty())
    throw Error("checkpoint '{}' is of a different model (to go on from its "
                "weights, start a new run with --weights):{}",
                Stored.Path.string(), listSome(Differences));
  encodeFacts(Facts, State.Notes);
  return State;
}

static std::pair<std::string_view, std::string>
splitRole(std::string_view Name) {
  size_t Slash = Name.find('/');
  return {Name.substr(0, Slash), std::string(Name.substr(Slash + 1))};
}

TensorFile weightsOf(const Checkpoint &Stored, WeightSet Which) {
  // PyTorch's layouts, which Hugging Face's loaders ask to be told.
  TensorFile File = {{}, {{"format", "pt"}}};
  addSection(File.Notes, "ingot.", sectionOf(Stored.Content.Notes, "ingot."));
  for (const auto &[Key, Tensor] : Stored.Content.Tensors) {
    auto [Role, Name] = splitRole(Key);
    if (Role == "average" && Which == WeightSet::Averaged)
      File.Tensors[Name] = Tensor;
    else if (Role == "parameter" || Role == "state" ||
             (Role == "frozen" && Which != WeightSet::Trained))
      File.Tensors.try_emplace(Name, Tensor);
  }
  return File;
}

bool differsFromAll(const Checkpoint &Stored, WeightSet Which) {
  return Which != WeightSet::All &&
         std::ranges::any_of(Stored.Content.Tensors, [&](const auto &Named) {
           return splitRole(Named.first).first ==
                  (Which == WeightSet::Trained ? "frozen" : "average");
         });
}

} // namespace ingot::runtime
