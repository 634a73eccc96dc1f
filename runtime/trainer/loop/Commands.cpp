#include "runtime/trainer/loop/Commands.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/DiskRoom.h"
#include "runtime/trainer/checkpoint/History.h"
#include "runtime/trainer/checkpoint/WeightFiles.h"
#include "runtime/trainer/loop/Loop.h"
#include "runtime/trainer/loop/Plan.h"
#include "runtime/trainer/replicas/Agreement.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace ingot::runtime {

static void checkFlags(const abi::Program &Program,
                       const TrainSettings &Settings) {
  // It throws for a variable that is not valid.
  weightFileLimit();
  std::optional<Criterion> Best;
  if (Settings.Best)
    Best.emplace(Program, *Settings.Best);
  if ((Best || Settings.Patience.value_or(0) != 0) && !hasValidation(Program))
    throw UsageError("{} needs validation data, and the model has none",
                     Best ? "--best" : "--patience");
  if (Best)
    note(fmt::format("best.safetensors follows {}", Best->text()));
}

/// The folder's own checkpoint, if the run is to go on from that. Throws if the
/// folder has results, and no flag says what becomes of them.
static std::optional<Checkpoint> findOwn(const RunFolder &Folder,
                                         const TrainSettings &Settings) {
  std::error_code Ignored;
  if (Settings.ResumeFrom && !Settings.Overwrite &&
      fs::equivalent(RunFolder::around(*Settings.ResumeFrom).path(),
                     Folder.path(), Ignored))
    throw Error("--resume-from leaves the run in '{}' as it is; name a new "
                "folder with --out, or replace that run with --overwrite",
                Folder.path().string());
  if (!Settings.Resume) {
    if (!Settings.Overwrite && Folder.holdsRun())
      throw Error(
          "'{}' already holds a run; continue it with --resume, replace "
          "it with --overwrite, or choose another folder with --out",
          Folder.path().string());
    return std::nullopt;
  }
  if (fs::exists(Folder.next().path()) && Folder.holdsRun())
    note("the run that was to replace this one never saved; --overwrite starts "
         "that one again");
  std::optional<Checkpoint> Own = recoverCheckpoint(Folder);
  if (!Own && !Folder.weightFiles().empty())
    throw Error("'{}' has weights but no checkpoint to resume from; choose "
                "another folder with --out, or replace them with --overwrite",
                Folder.path().string());
  return Own;
}

static Checkpoint openGiven(const std::string &Path) {
  SharedBytes File = readFile(Path);
  if (!isCheckpoint(File))
    throw UsageError(
        "--resume-from takes a checkpoint, such as checkpoint.ckpt or "
        "best.ckpt, and '{}' is none; weights start a new run, with --weights",
        Path);
  return parseCheckpoint(File, Path);
}

static void sayIdle(const RunFolder &Folder, const RunFacts &Facts) {
  bool IsEarly = Facts.hasEnded() && Facts.Batches != Facts.Steps;
  note(
      fmt::format("nothing to do: the run in '{}' has {} {} of {} steps{}",
                  Folder.path().string(),
                  Facts.hasEnded() ? "finished, with" : "already made",
                  Facts.Batches, Facts.Steps,
                  IsEarly ? "; a larger --patience, or 0, lets it go on" : ""));
}

/// Those by the schedule, and at the end.
static uint64_t countSaves(const RunStart &Start,
                           const TrainSettings &Settings) {
  const RunFacts &Facts = Start.Facts;
  uint64_t Last =
               std::min(Facts.Steps, Settings.StopAfter.value_or(Facts.Steps)),
           Every = saveInterval(Facts);
  return Every == 0 || Last <= Facts.Batches
             ? 1
             : 1 + (Last - 1) / Every - Facts.Batches / Every;
}

Outcome train(Executor &Exec, const ModelSettings &Model,
              const TrainSettings &Settings) {
  Communicator &Job = Exec.job();
  checkFlags(Exec.program(), Settings);
  RunFolder Folder(Settings.Out);
  std::optional<RunOwner> Owner;
  std::optional<Checkpoint> From;
  bool Branches = false;
  if (Job.isFirst()) {
    Owner.emplace(Folder, Exec.program().origin());
    From = findOwn(Folder, Settings);
    if (!From && Settings.ResumeFrom) {
      From = openGiven(*Settings.ResumeFrom);
      Branches = true;
    }
  }
  RunStart Start(Exec, Model, Settings, From);
  if (Owner && !Start.isIdle())
    checkDiskRoom(Exec.program(), Start.Facts, Folder,
                  {countSaves(Start, Settings),
                   Start.Data.Validation.has_value(), From && !Branches});
  std::optional<Feeder> Step;
  if (!Start.isIdle())
    Step.emplace(Exec, Start.Values, Start.Facts.Seed, Start.Facts.Steps,
                 Start.Stored.Tensors);

  // Only now that everything has loaded may the folder change.
  Job.barrier();
  bool HasBest = true;
  if (Owner && From)
    HasBest = Branches ? Owner->branch(*From) : Owner->goOn(*From);
  else if (Owner)
    Owner->begin(Settings.Overwrite);
  From.reset();
  Start.Stored = {};
  bool LostBest = Job.anyone(!HasBest);
  if (!Step) {
    sayIdle(Folder, Start.Facts);
    return {};
  }

  if (Start.Saved)
    note(fmt::format("resuming after step {}{}", Start.Facts.Batches,
                     Model.Loading.Weights.empty()
                         ? ""
                         : "; the checkpoint takes the place of --weights"));
  if (LostBest) {
    note("the best weights up to that step are gone, so the best is counted "
         "from here");
    Start.Facts.forgetBest();
  }
  if (Owner && Owner->isReplacing())
    note(fmt::format("the old run stays until this one has saved; until then "
                     "the log is in '{}'",
                     Owner->folder().path().string()));
  int Signal = Loop(Exec, *Step, Start, Folder, Owner ? &*Owner : nullptr)
                   .run(Settings.StopAfter, Settings.Profile);
  return {Owner ? std::string(Owner->log().lastLine()) : "", Signal};
}

/// Has `eval` read the data that the weights' run did, if they lie in its
/// folder.
static void inheritPaths(const abi::Program &Program, const Weights &Stored,
                         Options &Values) {
  Metadata Notes = sectionOf(Stored.Notes, RunNotes);
  if (Notes.empty())
    return;
  RunFacts Run = decodeFacts(Notes);
  std::set<std::string> Paths = findValidationPaths(Program, Values);
  std::erase_if(Run.OptionValues, [&](const auto &Named) {
    return !Paths.contains(Named.first);
  });
  Values.inherit(Run.OptionValues, sectionOf(Run.Model, "default."),
                 Options::Source::Weights);
}

std::string evaluate(Executor &Exec, const ModelSettings &Model) {
  const abi::Program &Program = Exec.program();
  Options Values(Program, Model.Assignments);
  Weights Stored = givenWeights(Exec, Model);
  ForwardScalars Scalars =
      restoreForward(Program, Stored, Model.Forward, Values, nullptr);
  inheritPaths(Program, Stored, Values);
  Readers Source(Program, Values, Stored.Notes);
  Dataset Set = loadValidation(Program, Source, settingsFor(Exec, Model));
  checkSameSamples(Exec.job(), Set, "validation");
  checkScorable(Program, Set.Size);
  if (Model.Loading.Weights.empty())
    note("scoring freshly initialized weights; give trained ones with "
         "--weights");
  Feeder Step(Exec, Values, Scalars.Seed, Scalars.Steps, Stored.Tensors);
  Step.setUpdates(Scalars.Step);
  auto Refuse = [](const std::optional<BadData> &Failure, bool) {
    return Failure ? throw BadData(*Failure) : true;
  };
  return validationJson(*Step.validate(Set, Refuse)) + "\n";
}

} // namespace ingot::runtime
