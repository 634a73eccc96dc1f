#include "runtime/trainer/loop/Loop.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"
#include "runtime/io/data/Order.h"
#include "runtime/support/StopSignals.h"
#include "runtime/support/Trace.h"
#include "runtime/trainer/checkpoint/WeightFiles.h"
#include "runtime/trainer/loop/Plan.h"
#include "runtime/trainer/replicas/Agreement.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace ingot::runtime {

Loop::Loop(Executor &Exec, Feeder &Model, const RunStart &Start, RunFolder Home,
           RunOwner *Owner)
    : Exec(Exec), Model(Model), Start(Start), Home(std::move(Home)),
      Owner(Owner), Facts(Start.Facts), Saved(Start.Saved),
      Saves(Exec, this->Home, Owner,
            Saved ? std::optional(Saved->Batches) : std::nullopt),
      ValidateEvery(Start.Data.Validation
                        ? validationInterval(Facts, *Start.Data.Validation)
                        : 0),
      SaveEvery(saveInterval(Facts)), Queued(Facts.Batches),
      Best(Exec.program(), Facts.Best),
      Display(Owner ? STDERR_FILENO : -1, Facts.Batches, Facts.Steps,
              Facts.BatchSize, metricNames(Exec.program()).size(),
              Clock::now()) {
  Facts.ValidationDue &= Start.Data.Validation.has_value();
}

/// Whether the first replica has the whole state of the last step whenever it
/// waits for another. Sharded state is partly elsewhere, and a device that runs
/// ahead of the host has queued the update behind a collective that will now
/// never end.
static bool outlivesOthers(Executor &Exec) {
  return Exec.device().depth() == 1 && !isSharded(Exec.program());
}

int Loop::run(std::optional<uint64_t> StopAfter, bool Profile) {
  StopSignals Signals(
      Owner
          ? Display.asLine("stopping: the run saves after the step in progress")
          : "");
  Communicator &Job = Exec.job();
  Job.setLastWords(Saves.describe());
  if (Owner && outlivesOthers(Exec))
    Job.setRescue([this] { saveCutShort(); });
  try {
    advance(std::min(Facts.Steps, StopAfter.value_or(Facts.Steps)), Profile);
  } catch (const std::exception &Fault) {
    Job.setRescue(nullptr);
    Display.saySkipped(Clock::now());
    // Another replica's error ends the job through the first, which may save.
    if (!Owner)
      throw;
    Job.setLastWords("");
    // Saving after one failure may meet another.
    if (Failure != Fault.what())
      Failure +=
          fmt::format("{}{}", Failure.empty() ? "" : "\n  ", Fault.what());
    throw Error("{}\n  {}", Failure, Saves.describe());
  }
  Job.setRescue(nullptr);
  sayHowItEnded();
  return Facts.hasEnded() ? 0 : Signal;
}

void Loop::advance(uint64_t Last, bool Profile) {
  if (Owner)
    Owner->openLog(Facts);
  if (Profile)
    Model.keepReads(Timing.emplace(Exec, Start.Data.Training).mostReads());
  if (Facts.ValidationDue)
    validateAndSave();
  while (step(Last))
    validateAndSave();
  if (!Failure.empty() && Facts.DataFailed && Facts.Batches > 0)
    Failure +=
        fmt::format("\n  mend that, or {} a bad sample, and --resume goes on",
                    Start.Data.HoldsByPosition ? "replace" : "remove");
  if (isStopping())
    saveCutShort();
  else if (hasNews())
    save(/*Interim=*/false);
  Saves.settle();
  // No replica gives up its signal handlers while another is still writing.
  Exec.job().barrier();
  if (!Failure.empty())
    throw Error("{}", Failure);
  if (Owner)
    Owner->log().sync();
  checkSameWeights(Exec);
  if (Timing)
    Display.say(Timing->conclude(Home, Model.recentReads()));
}

void Loop::sayHowItEnded() {
  Display.saySkipped(Clock::now());
  if (!Saved)
    Display.say("stopped before the first step");
  else if (!Facts.hasEnded())
    Display.say(fmt::format("stopped after step {} of {} and saved; --resume "
                            "continues the run",
                            Facts.Batches, Facts.Steps));
  else if (Facts.Batches == Facts.Steps)
    Display.say(fmt::format("finished; the weights are in '{}'",
                            entryOf(Home.weights()).string()));
  else
    Display.say(fmt::format(
        "finished early, after step {} of {}, with no new best in {} "
        "validation{}{}",
        Facts.Batches, Facts.Steps, Facts.Stale, Facts.Stale == 1 ? "" : "s",
        Facts.BestStep
            ? fmt::format("; the best weights, of step {}, are in '{}'",
                          *Facts.BestStep, entryOf(Home.best()).string())
            : ""));
}

bool Loop::isDue(uint64_t Step, uint64_t Interval) const {
  return Step == Facts.Steps || (Interval != 0 && Step % Interval == 0);
}

bool Loop::validatesAfter(uint64_t Step) const {
  return Start.Data.Validation && isDue(Step, ValidateEvery);
}

bool Loop::mayQueue(uint64_t Last) const {
  if (Queued >= Last || isStopping() || Facts.isOutOfPatience() ||
      !Model.hasRoom())
    return false;
  // Validating and saving need the weights as their own step leaves them.
  return Queued == Facts.Batches ||
         !(validatesAfter(Queued) || isDue(Queued, SaveEvery) || SavesByClock);
}

void Loop::log(const auto &Write) {
  try {
    if (Owner)
      Write(Owner->log());
  } catch (const Error &Fault) {
    OwnFailure = Fault.what();
  }
}

// It looks ahead by the steps in flight and the save itself, so that the
// checkpoint is in place before the last one is too old.
bool Loop::isClockDue() {
  Clock::time_point Now = Clock::now();
  Clock::duration Step = Now - std::exchange(LastLook, Now);
  std::chrono::duration<double> Limit(60 * Facts.SaveMinutes);
  return Owner && Facts.SaveMinutes != 0 &&
         Now - LastSave + 3 * Step +
                 std::min<std::chrono::duration<double>>(SaveTook, Limit / 2) >=
             Limit;
}

// This also holds the others back while the first replica saves, so that no
// step's collective is timed meanwhile.
void Loop::confer() {
  struct Wish {
    int Signal;
    bool Fails, DataFailed, Saves;
  };
  Communicator &Job = Exec.job();
  Saves.poll();
  Wish Own = {StopSignals::received(), !OwnFailure.empty(), OwnDataFailed,
              isClockDue()};
  if (!Job.anyone(Own.Signal != 0 || Own.Fails || Own.Saves))
    return;
  std::vector<Wish> All = Job.gather(Own);
  for (const Wish &Each : All) {
    Signal = Signal != 0 ? Signal : Each.Signal;
    Facts.DataFailed |= Each.DataFailed;
    SavesByClock |= Each.Saves;
  }
  size_t Rank = std::ranges::find_if(All, &Wish::Fails) - All.begin();
  if (Rank < All.size())
    Failure = (Rank == 0 ? "" : fmt::format("on replica {}: ", Rank)) +
              Job.gatherText(OwnFailure)[Rank];
}

bool Loop::step(uint64_t Last) {
  TraceRange Range("step");
  Clock::time_point Began = Clock::now();
  while (mayQueue(Last)) {
    try {
      Model.stageStep(Start.Data.Training, Queued, Began);
    } catch (const BadData &Bad) {
      OwnFailure = Bad.what();
      OwnDataFailed = Bad.NeedsMending;
    }
    Instant Asked = now();
    confer();
    if (isStopping())
      break;
    if (Timing)
      Timing->noteAgreement({Asked, now()});
    Model.submitStep(Timing ? &*Timing : nullptr);
    ++Queued;
  }
  if (Queued == Facts.Batches)
    return false;

  StepRecord Record;
  try {
    Record = Model.finishStep();
  } catch (const BadData &Bad) {
    // The step has told every replica.
    Failure = Bad.what();
    Facts.DataFailed = true;
    Model.drain();
    return false;
  }
  if (Timing)
    Timing->finishStep();
  log([&](MetricsLog &Log) { Log.addStep(Record); });
  if (Model.gradientFailed())
    stopAtGradient(Record);
  Facts.ValidationDue = validatesAfter(++Facts.Batches);
  Display.step(Record, Clock::now());
  return true;
}

// The step changed nothing, so the state is still the one that it started from.
// Its weights may be far gone, so it replaces no checkpoint.
void Loop::stopAtGradient(const StepRecord &Failed) {
  bool FixedScale =
      Failed.LossScale && !Exec.find(abi::ROLE_OPTIMIZER, abi::LossScale);
  Failure = fmt::format(
      "{}; look for a rate{} that is too high, or for NaN in the data",
      Model.describeGradient(Failed), FixedScale ? " or a loss_scale" : "");
  if (std::isinf(Failed.GradNorm))
    Failure = Model.describeGradient(Failed) +
              "; scale the data or the loss down, or lower the rate";
  Model.drain();
  Exec.job().setRescue(nullptr);
  Saves.saveFailure(Facts, takeNotes());
  Exec.job().barrier();
  Failure += "\n  to find its cause, repeat `ingot train` with --find-nan";
  if (Owner && Facts.Batches > (Saved ? Saved->Batches : 0))
    Failure += fmt::format("\n  '{}' holds step {}, for --resume-from",
                           Owner->folder().failure().string(), Facts.Batches);
  throw Error("{}", Failure);
}

// A checkpoint includes its step's validation, or says that it is due. A new
// best is always saved, so no file is ever newer than the newest checkpoint.
void Loop::validateAndSave() {
  bool IsScheduled = isDue(Facts.Batches, SaveEvery);
  if (Queued != Facts.Batches || isStopping() ||
      !(Facts.ValidationDue || IsScheduled || SavesByClock))
    return;
  Instant Began = now();
  bool Improved = Start.Data.Validation && Facts.ValidationDue &&
                  validate(*Start.Data.Validation);
  if (!Facts.ValidationDue &&
      (IsScheduled || Improved || SavesByClock || Facts.hasEnded()))
    save(/*Interim=*/!IsScheduled && !Facts.hasEnded());
  if (!Timing)
    return;
  // Or the others would count the first replica's writing as communication.
  Exec.job().barrier();
  Timing->notePause({Began, now()});
}

bool Loop::validate(const Dataset &Set) {
  const Scores *Means = Model.validate(Set, [&](const auto &Bad, bool IsLast) {
    if (Bad) {
      OwnFailure = Bad->what();
      OwnDataFailed = Bad->NeedsMending;
    }
    confer();
    if (SavesByClock && !IsLast && !isStopping()) {
      if (hasNews())
        save(/*Interim=*/true);
      SavesByClock = false;
    }
    return IsLast ? Failure.empty() : !isStopping();
  });
  if (!Means)
    return false;

  uint64_t Yardstick =
      mix(Model.validationHash(),
          hashScoring(Exec.program(), Start.Values, Best.name()));
  if (Facts.Yardstick && Facts.Yardstick != Yardstick && Facts.BestScore) {
    Display.say("the validation's data, options or metric have changed, so "
                "earlier scores no longer count");
    Facts.forgetBest();
    Facts.YardstickSince = Facts.Batches;
  }
  Facts.Yardstick = Yardstick;
  bool Improved = Best.improve(Facts.BestScore, *Means);
  if (Improved)
    Facts.BestStep = Facts.Batches;
  Facts.Stale = Improved ? 0 : Facts.Stale + 1;
  Facts.ValidationDue = false;
  log([&](MetricsLog &Log) {
    Log.addValidation(Facts.Batches, *Means, Improved);
  });
  Display.validation(Facts.Batches, *Means, Improved);
  return Improved;
}

bool Loop::hasNews() const { return Saved != Facts; }

Metadata Loop::takeNotes() {
  Metadata Notes = describeForward(Exec.program(), Start.Values,
                                   {Facts.Seed, Model.updates(), Facts.Steps});
  Notes.insert(Start.learned().begin(), Start.learned().end());
  return Notes;
}

void Loop::save(bool Interim) {
  TraceRange Range("save");
  Clock::time_point Began = Clock::now();
  Facts.Interim = Interim;
  Saves.save(Facts, takeNotes());
  Saved = Facts;
  SavesByClock = false;
  LastSave = LastLook = Clock::now();
  SaveTook = LastSave - Began;
}

// Initial weights are no result, and must not take an older run's place.
void Loop::saveCutShort() {
  if (Facts.Batches > 0 && hasNews())
    save(/*Interim=*/false);
}

} // namespace ingot::runtime
