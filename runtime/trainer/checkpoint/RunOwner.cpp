#include "runtime/trainer/checkpoint/RunOwner.h"

#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/History.h"

#include <unistd.h>

namespace fs = std::filesystem;

namespace ingot::runtime {

static LogPlace placeOf(const RunFacts &Facts) {
  return {Facts.Batches, Facts.ValidationDue};
}

RunOwner::RunOwner(RunFolder Folder, std::string Origin)
    : Home(std::move(Folder)), Work(Home), Origin(std::move(Origin)),
      Created(createFolder(Home.path())) {
  Lock.emplace(Home.lock());
  finishReplacing();
}

RunOwner::~RunOwner() {
  Lock.reset();
  // Parents stay, since another run may be about to make its folder in one.
  if (Created)
    ::rmdir(Home.path().c_str());
}

/// Removes what killed processes have left half written, and a run that was to
/// replace this one but never saved.
void RunOwner::sweep() {
  for (const fs::path &Own : Home.ownFiles())
    removeFile(AtomicFile::temporaryPath(Own));
  removeFile(AtomicFile::temporaryPath(Home.saving()));
  removeFile(linkDraftIn(Home.path()));
  fs::remove_all(Home.next().path());
}

void RunOwner::stage() {
  Work = Home.next();
  createFolder(Work.path());
}

void RunOwner::begin(bool Replace) {
  sweep();
  if (Replace && Home.holdsRun())
    stage();
  updateFile(Work.origin(), Origin);
}

bool RunOwner::goOn(const Checkpoint &From) {
  sweep();
  bool HasBest = restore(Home, From);
  MetricsLog::cut(Home.metrics(), placeOf(From.Facts));
  prune(Home, From.Facts);
  removeFile(Home.saving());
  return HasBest;
}

bool RunOwner::branch(const Checkpoint &From) {
  RunFolder Source = RunFolder::around(From.Path);
  std::optional<Checkpoint> Best = findBest(Source, From);
  if (std::error_code Missing;
      fs::equivalent(Source.path(), Home.next().path(), Missing))
    throw Error("'{}' lies where this run would write; choose another folder "
                "with --out",
                From.Path.string());
  sweep();
  stage();
  linkFile(From.Path, Work.checkpoint());
  Checkpoint Copy = From;
  Copy.Path = Work.checkpoint();
  if (Best)
    linkFile(Best->Path, Work.bestCheckpoint());
  // A log whose best is gone would name weights that the new run lacks.
  bool HasBest = Best || !From.Facts.BestScore;
  if (HasBest && fs::exists(Source.metrics()))
    copyFile(Source.metrics(), Work.metrics());
  MetricsLog::cut(Work.metrics(), placeOf(From.Facts));
  // A migrated checkpoint is checked by its own run's text.
  if (fs::exists(Source.origin()))
    copyFile(Source.origin(), Work.origin());
  restore(Work, Copy);
  commit();
  return HasBest;
}

void RunOwner::openLog(const RunFacts &Facts) {
  Log.emplace(Work.metrics(), placeOf(Facts));
}

fs::path RunOwner::beginSave(const RunFacts &Facts) {
  Lock.value().check();
  // Wherever a crash falls, the log reaches the checkpoint's step.
  log().sync();
  updateFile(Work.saving(), std::to_string(Facts.Batches));
  if (std::optional<Checkpoint> Old = peekCheckpoint(Work.checkpoint());
      Old && !Old->Facts.Interim && Facts.Keep > 1)
    linkFile(Work.checkpoint(), Work.checkpoint(Old->Facts.Batches));
  return Work.checkpoint();
}

void RunOwner::abandonSave() { removeFile(Work.saving()); }

void RunOwner::finishSave(const RunFacts &Facts) {
  std::optional<Checkpoint> Newest = peekCheckpoint(Work.checkpoint());
  if (!Newest)
    throw Error("'{}' does not read back as it was written",
                Work.checkpoint().string());
  publish(Work, *Newest);
  updateFile(Work.origin(), Origin);
  prune(Work, Facts);
  if (std::optional<Checkpoint> Failed = peekCheckpoint(Work.failure());
      Failed && Failed->Facts.Batches < Facts.Batches)
    removeFile(Work.failure());
  removeFile(Work.saving());
  if (isReplacing()) {
    commit();
    log().moveTo(Work.metrics(), placeOf(Facts));
  }
}

fs::path RunOwner::beginFailure() {
  Lock.value().check();
  return Work.failure();
}

void RunOwner::commit() {
  moveFile(Work.path(), Home.ready().path());
  Work = Home;
  finishReplacing();
}

// Each stage can be done again, and the folder never mixes two runs.
void RunOwner::finishReplacing() {
  if (fs::exists(Home.ready().path())) {
    for (const fs::path &Old : Home.results())
      removeFile(Old);
    removeFile(Home.origin());
    removeFile(Home.saving());
    cutEvents(Home.path(), {});
    moveFile(Home.ready().path(), Home.arriving().path());
  }
  fs::path Arriving = Home.arriving().path();
  if (!fs::exists(Arriving))
    return;
  for (const fs::path &New :
       RunFolder::Paths(fs::directory_iterator(Arriving), {}))
    moveFile(New, Home.path() / New.filename());
  removeFile(Arriving);
}

std::string describeStop(const RunFolder &Folder,
                         std::optional<uint64_t> Step) {
  if (!Step)
    return "the run stops, with no checkpoint";
  return fmt::format("the run stops; '{}' holds step {}",
                     Folder.checkpoint().string(), *Step);
}

std::string describeNewest(const RunFolder &Folder) {
  if (fs::exists(Folder.next().path()) && Folder.holdsRun())
    return fmt::format("{}, so the one that it was to replace stays in '{}'",
                       describeStop(Folder, std::nullopt),
                       Folder.path().string());
  std::optional<Checkpoint> Newest = peekCheckpoint(Folder.checkpoint());
  return describeStop(Folder, Newest ? std::optional(Newest->Facts.Batches)
                                     : std::nullopt);
}

} // namespace ingot::runtime
