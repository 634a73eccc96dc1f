#include "runtime/trainer/checkpoint/History.h"

#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/WeightFiles.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace fs = std::filesystem;

namespace ingot::runtime {

static std::optional<uint64_t> stepOf(const fs::path &Path) {
  std::optional<Checkpoint> Stored = peekCheckpoint(Path);
  return Stored ? std::optional(Stored->Facts.Batches) : std::nullopt;
}

std::optional<Checkpoint> recoverCheckpoint(const RunFolder &Folder) {
  std::vector<std::pair<uint64_t, fs::path>> Ranked;
  for (const fs::path &Path : Folder.checkpoints())
    Ranked.emplace_back(Path == Folder.checkpoint() ? UINT64_MAX
                                                    : stepOf(Path).value_or(0),
                        Path);
  std::ranges::sort(Ranked, std::greater());
  for (size_t I = 0; I < Ranked.size(); ++I) {
    try {
      return openCheckpoint(Ranked[I].second);
    } catch (const DamagedCheckpoint &Failure) {
      if (I + 1 == Ranked.size())
        throw Error("{}, and there is no earlier one; restore it, or start "
                    "again with --overwrite",
                    Failure.what());
      warn(fmt::format("{}; going back to '{}'", Failure.what(),
                       Ranked[I + 1].second.string()));
    }
  }
  return std::nullopt;
}

std::optional<Checkpoint> findBest(const RunFolder &Folder,
                                   const Checkpoint &From) {
  std::optional<uint64_t> Step = From.Facts.BestStep;
  if (Step == From.Facts.Batches)
    return From;
  if (!Step)
    return std::nullopt;
  for (const fs::path &Path :
       {Folder.bestCheckpoint(), Folder.bestCheckpoint(*Step),
        Folder.checkpoint(*Step)}) {
    if (stepOf(Path) != Step)
      continue;
    try {
      if (Checkpoint Found = openCheckpoint(Path);
          Found.Facts.BestScore == From.Facts.BestScore)
        return Found;
    } catch (const DamagedCheckpoint &Failure) {
      warn(Failure.what());
    }
  }
  return std::nullopt;
}

/// A new folder within the run's, with the log and the origin as they are now.
static fs::path makeAside(const RunFolder &Folder) {
  fs::path Aside;
  for (int Number = 1; Aside.empty() || fs::exists(Aside); ++Number)
    Aside = Folder.path() / fmt::format("set-aside-{}", Number);
  createFolder(Aside);
  for (const fs::path &Path : {Folder.metrics(), Folder.origin()})
    if (fs::exists(Path))
      copyFile(Path, Aside / Path.filename());
  return Aside;
}

namespace {
struct WeightsDue {
  fs::path Path;
  TensorFile Content;
  uint64_t Step;

  WeightsDue(fs::path Path, const Checkpoint &From, WeightSet Which)
      : Path(std::move(Path)), Content(weightsOf(From, Which)),
        Step(From.Facts.Batches) {}
  void save() const { saveWeights(Content, Path, Step); }
  bool isSaved() const;
};
} // namespace

static std::vector<WeightsDue> listWeights(const RunFolder &Folder,
                                           const Checkpoint &From) {
  std::vector<WeightsDue> Files;
  for (const auto &[Path, Which] :
       {std::pair(Folder.trained(), WeightSet::Trained),
        {Folder.ema(), WeightSet::Averaged},
        {Folder.weights(), WeightSet::All}})
    if (Which == WeightSet::All || differsFromAll(From, Which))
      Files.emplace_back(Path, From, Which);
  return Files;
}

/// Keeps the best that \p Next is about to replace, for as long as it matters.
static void retireBest(const RunFolder &Folder, const RunFacts &Next) {
  std::optional<uint64_t> Step = stepOf(Folder.bestCheckpoint());
  if (!Step || Step == Next.BestStep)
    return;
  if (*Step >= Next.YardstickSince)
    return linkFile(Folder.bestCheckpoint(), Folder.bestCheckpoint(*Step));
  fs::path Aside = makeAside(Folder);
  RunFolder::Paths Kept = filesOf(Folder.best());
  Kept.push_back(Folder.bestCheckpoint());
  for (const fs::path &Path : Kept)
    linkFile(Path, Aside / Path.filename());
  note(fmt::format(
      "the best weights by the earlier validation, of step {}, are now in '{}'",
      *Step, Aside.string()));
}

void publish(const RunFolder &Folder, const Checkpoint &Newest) {
  if (Newest.Facts.BestStep == Newest.Facts.Batches) {
    retireBest(Folder, Newest.Facts);
    WeightsDue(Folder.best(), Newest, WeightSet::Averaged).save();
    linkFile(Newest.Path, Folder.bestCheckpoint());
  }
  std::ranges::for_each(listWeights(Folder, Newest), &WeightsDue::save);
}

void prune(const RunFolder &Folder, const RunFacts &Newest) {
  uint64_t Room = Newest.Keep - (Newest.Interim && Newest.Keep > 1 ? 0 : 1);
  std::vector<uint64_t> Steps = Folder.earlierSteps();
  std::vector<uint64_t> Kept;
  for (uint64_t Step : std::views::reverse(Steps))
    if (Step < Newest.Batches && Kept.size() < Room)
      Kept.push_back(Step);
    else
      removeFile(Folder.checkpoint(Step));

  // The first checkpoint after a best had that best, if any later one did.
  for (uint64_t Step : Folder.earlierBestSteps()) {
    auto Later = std::ranges::lower_bound(Kept.rbegin(), Kept.rend(), Step);
    std::optional<Checkpoint> Next;
    if (Later != Kept.rend() && *Later != Step)
      Next = peekCheckpoint(Folder.checkpoint(*Later));
    if (!Next || Next->Facts.BestStep != Step || Step == Newest.BestStep)
      removeFile(Folder.bestCheckpoint(Step));
  }
}

bool WeightsDue::isSaved() const {
  try {
    return std::ranges::equal(openSaved(Path).Tensors, Content.Tensors,
                              [](const auto &Ours, const auto &Theirs) {
                                return Ours.first == Theirs.first &&
                                       Ours.second.equals(Theirs.second);
                              });
  } catch (const Error &) {
    return false;
  }
}

bool restore(const RunFolder &Folder, const Checkpoint &From) {
  uint64_t Step = From.Facts.Batches;
  bool WasSaving =
      fs::exists(Folder.saving()) &&
      asText(readFile(Folder.saving()).Bytes) == std::to_string(Step);
  std::optional<Checkpoint> Best = findBest(Folder, From);
  auto Files = listWeights(Folder, From);
  if (Best)
    Files.emplace_back(Folder.best(), *Best, WeightSet::Averaged);

  std::set<fs::path> Foreign;
  for (const fs::path &Path : Folder.checkpoints())
    if (Path != From.Path &&
        (Path == Folder.checkpoint() || stepOf(Path) > Step))
      Foreign.insert(Path);
  // A save that was cut short leaves files that are only older.
  WasSaving &= Foreign.empty();
  if (!WasSaving)
    std::erase_if(Files, std::mem_fn(&WeightsDue::isSaved));
  auto SetAside = [&](const fs::path &Set) {
    std::ranges::copy(filesOf(Set), std::inserter(Foreign, Foreign.end()));
  };
  for (const WeightsDue &Each : Files)
    if (!WasSaving)
      SetAside(Each.Path);
  // With no checkpoint to hold them against, they may be of a later step too.
  if (!Best && !Foreign.empty() &&
      stepOf(Folder.bestCheckpoint()).value_or(UINT64_MAX) > Step)
    SetAside(Folder.best());

  if (!Foreign.empty()) {
    fs::path Aside = makeAside(Folder);
    for (const fs::path &Path : Foreign)
      moveFile(Path, Aside / Path.filename());
    note(fmt::format(
        "the run's files that are not of step {} or before are now in '{}'",
        Step, Aside.string()));
  }
  if (From.Path != Folder.checkpoint())
    linkFile(From.Path, Folder.checkpoint());
  bool Relinks = Best && stepOf(Folder.bestCheckpoint()) != From.Facts.BestStep;
  if (Relinks)
    retireBest(Folder, From.Facts);
  std::ranges::for_each(Files, &WeightsDue::save);
  if (Relinks)
    linkFile(Best->Path, Folder.bestCheckpoint());
  return !From.Facts.BestScore || fs::exists(entryOf(Folder.best()));
}

} // namespace ingot::runtime
