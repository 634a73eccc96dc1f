#include "runtime/checkpoint/Checkpoint.h"

#include "runtime/abi/Names.h"
#include "runtime/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <algorithm>

// Every version is: the magic string, the version in 8 bytes, a payload, and in
// 8 bytes the XXH3 hash of all before. This version's payload is a safetensors
// file.

namespace ingot::runtime {

static constexpr std::string_view Magic = "INGOTCKP";
static constexpr std::string_view FingerprintKey = "fingerprint.";

/// Each name starts with its role, so a change of role is a change of model.
static TensorNames savedTensors(const abi::Program &Program) {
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

static Metadata fingerprintOf(const abi::Program &Program) {
  Metadata Parts;
  for (const abi::Fingerprint &Part : Program.fingerprint())
    Parts[std::string(FingerprintKey) + Part.part()] =
        fmt::format("{:016x}", Part.hash());
  return Parts;
}

void saveCheckpoint(Executor &Exec, const std::filesystem::path &Path,
                    const RunFacts &Facts, Metadata Notes) {
  if (!Exec.job().isFirst())
    return sendShares(Exec, savedTensors(Exec.program()));
  encodeFacts(Facts, Notes);
  Notes.merge(fingerprintOf(Exec.program()));
  AtomicFile Out(Path);
  Hasher Hash;
  auto Write = [&](std::span<const std::byte> Bytes) {
    Hash.add(Bytes);
    Out.write(Bytes);
  };
  Write(std::as_bytes(std::span(Magic)));
  Write(std::as_bytes(std::span(&CheckpointVersion, 1)));
  writeSafetensors(Exec, savedTensors(Exec.program()), Notes, Write);
  uint64_t Sum = Hash.digest();
  Out.write(std::as_bytes(std::span(&Sum, 1)));
  Out.commit();
}

static SharedBytes readPayload(const std::string &Path) {
  constexpr size_t Word = sizeof(uint64_t);
  SharedBytes Content = readFile(Path);
  std::span<const std::byte> Bytes = Content.Bytes;
  if (Bytes.size() < Magic.size() + 2 * Word ||
      hashOf(Content.part(0, Bytes.size() - Word)) !=
          loadUnaligned<uint64_t>(Bytes.last(Word).data()) ||
      !asText(Bytes).starts_with(Magic))
    throw DamagedCheckpoint(
        "checkpoint '{}' is damaged: its checksum does not match", Path);
  auto Version = loadUnaligned<uint64_t>(&Bytes[Magic.size()]);
  if (Version > CheckpointVersion)
    throw Error("checkpoint '{}' has version {}, but this executable reads up "
                "to version {}; build the model with a newer Ingot",
                Path, Version, CheckpointVersion);
  return Content.part(0, Bytes.size() - Word).part(Magic.size() + Word);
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
  Compare("holdout", Recipe.holdout(), Facts.Holdout);
  return Differences;
}

static std::vector<std::string> compareFingerprint(const abi::Program &Program,
                                                   const Metadata &Notes) {
  Metadata Now = fingerprintOf(Program);
  auto Differs = [&](const std::string &Key) {
    auto Ours = Now.find(Key);
    auto Theirs = Notes.find(Key);
    return (Ours == Now.end() ? "" : Ours->second) !=
           (Theirs == Notes.end() ? "" : Theirs->second);
  };
  std::string Stem(FingerprintKey);
  std::vector<std::string> Differences;
  if (Differs(Stem + "optimizer"))
    Differences.emplace_back("the optimizer differs, in its rule, its "
                             "arguments or its schedule");
  for (const char *Setting : {"clip", "ema"})
    if (Differs(Stem + Setting))
      Differences.push_back(fmt::format("'{}' differs", Setting));
  if (!Differs(Stem + "loss"))
    return Differences;

  Differences.emplace_back("the model computes its loss or state differently");
  Stem += "layer ";
  Metadata Both = Now;
  Both.insert(Notes.begin(), Notes.end());
  for (const auto &[Key, Hash] : Both)
    if (Key.starts_with(Stem) && Differs(Key))
      Differences.push_back(
          fmt::format("the layer '{}' differs", Key.substr(Stem.size())));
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

Checkpoint openCheckpoint(const abi::Program &Program,
                          const std::filesystem::path &Path) {
  TensorFile Payload = parseSafetensors(readPayload(Path), Path);
  Checkpoint Result = {decodeFacts(Payload.Notes), {{}, Payload.Notes}};

  std::vector<std::string> Differences =
      compareRecipe(Result.Facts, Program.recipe());
  std::vector<std::string> OfOptimizer;
  auto Differ = [&](const std::string &Name, std::string_view Now,
                    std::string_view Then) {
    (Name.starts_with("optimizer/") ? OfOptimizer : Differences)
        .push_back(
            fmt::format("'{}' is {} in the model, but {} in the checkpoint",
                        Name, Now, Then));
  };
  for (const auto &[Name, Tensor] : savedTensors(Program)) {
    auto Stored = Payload.Tensors.extract(Name);
    if (Stored && canResume(*Tensor, Stored.mapped()))
      Result.State.Tensors.emplace_back(Tensor, std::move(Stored.mapped()));
    else if (Stored || !isOfLossScaling(Name))
      Differ(Name, describeType(*Tensor),
             Stored ? Stored.mapped().describeType() : "missing");
  }
  for (const auto &[Name, Stored] : Payload.Tensors)
    if (!isOfLossScaling(Name))
      Differ(Name, "missing", Stored.describeType());

  // The optimizer's tensors mostly echo the model's, so they come last.
  Differences.insert(Differences.end(), OfOptimizer.begin(), OfOptimizer.end());
  // Any of those would change the fingerprint too.
  if (Differences.empty())
    Differences = compareFingerprint(Program, Payload.Notes);
  if (!Differences.empty())
    throw Error("checkpoint '{}' is of a different model (to go on from its "
                "weights, start a new run with --weights):{}",
                Path.string(), listSome(Differences));
  return Result;
}

} // namespace ingot::runtime
