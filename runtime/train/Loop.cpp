#include "runtime/train/Loop.h"

#include "runtime/abi/Names.h"
#include "runtime/checkpoint/History.h"
#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Program.h"
#include "runtime/job/Agreement.h"
#include "runtime/support/Error.h"
#include "runtime/support/Trace.h"
#include "runtime/train/StopSignals.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace ingot::runtime {

void saveLastWeights(Executor &Exec, const RunFolder &Folder,
                     const Learned &Notes) {
  auto Has = [&](abi::Role Role) {
    return std::ranges::count(Exec.program().tensors(), Role,
                              &abi::Tensor::role) != 0;
  };
  if (Has(abi::ROLE_FROZEN))
    saveWeights(Exec, Folder.trained(), WeightSet::Trained, Notes);
  if (Has(abi::ROLE_AVERAGE))
    saveWeights(Exec, Folder.ema(), WeightSet::Averaged, Notes);
  saveWeights(Exec, Folder.weights(), WeightSet::All, Notes);
}

Loop::Loop(Executor &Exec, Stepper &Model, const Splits &Data,
           const RunFolder &Folder, RunFacts Start, Learned Notes)
    : Exec(Exec), Model(Model), Data(Data), Folder(Folder),
      Facts(std::move(Start)), Queued(Facts.Batches), Notes(std::move(Notes)),
      Best(Exec.program(), Facts.Best),
      Display(Exec.job().isFirst() ? STDERR_FILENO : -1, Facts.Batches,
              Facts.Steps, Facts.BatchSize, metricNames(Exec.program()).size(),
              Progress::Clock::now()) {
  bool Writes = Exec.job().isFirst();
  if (Writes) {
    // None may be ahead of the log, which is about to be cut.
    pruneCheckpoints(Folder, Facts.Batches, Facts.Keep - 1);
    Log.emplace(Folder.metrics(), Facts.Batches);
    removeFile(Folder.failure());
    updateFile(Folder.origin(), Exec.program().origin());
  }
  if (Exec.job().anyone(Writes && std::filesystem::exists(Folder.checkpoint())))
    SavedAt = Facts.Batches;
}

std::string Loop::run(std::optional<uint64_t> StopAfter, bool Profile) {
  StopSignals Signals;
  uint64_t Last = std::min(Facts.Steps, StopAfter.value_or(Facts.Steps));
  try {
    if (Profile)
      Timing.emplace(Exec, Data.Training);
    while (step(Last))
      validateAndSave();
    if (SavedAt != Facts.Batches)
      save();
    checkSameWeights(Exec);
    if (Timing)
      Display.say(Timing->conclude(Folder, Model.recentReads()));
  } catch (const Error &Failure) {
    Display.saySkipped(Progress::Clock::now());
    throw Error("{}\n  {}", Failure.what(), describeCheckpoint());
  }
  Display.saySkipped(Progress::Clock::now());
  if (Facts.Batches == Facts.Steps)
    Display.say(fmt::format("finished; the weights are in '{}'",
                            Folder.weights().string()));
  else
    Display.say(fmt::format("stopped after step {} of {} and saved; --resume "
                            "continues the run",
                            Facts.Batches, Facts.Steps));
  return Log ? std::string(Log->lastLine()) : "";
}

bool Loop::isDue(uint64_t Step, uint64_t Interval) const {
  return Step == Facts.Steps || (Interval != 0 && Step % Interval == 0);
}

bool Loop::validatesAfter(uint64_t Step) const {
  return Data.Validation && isDue(Step, Facts.ValidateEvery);
}

bool Loop::savesAfter(uint64_t Step) const {
  return isDue(Step, Facts.SaveEvery);
}

bool Loop::mayQueue(uint64_t Last) const {
  if (Queued >= Last || Stopping || !Model.hasRoom())
    return false;
  // Validating and saving need the weights as their own step leaves them.
  return Queued == Facts.Batches ||
         !(validatesAfter(Queued) || savesAfter(Queued));
}

bool Loop::step(uint64_t Last) {
  TraceRange Range("step");
  Progress::Clock::time_point Start = Progress::Clock::now();
  // This also holds the others back while the first replica saves, so that no
  // step's collective is timed meanwhile.
  Stopping = Exec.job().anyone(StopSignals::requested());
  if (Timing)
    Timing->noteAgreement({Start, now()});
  while (mayQueue(Last))
    Model.queueStep(Data.Training, Queued++, Start,
                    Timing ? &*Timing : nullptr);
  if (Queued == Facts.Batches)
    return false;
  StepRecord Record = Model.finishStep();
  if (Timing)
    Timing->finishStep();
  if (Log)
    Log->addStep(Record);
  if (Model.gradientFailed())
    stopAt(Record);
  ++Facts.Batches;
  Display.step(Record, Progress::Clock::now());
  return true;
}

// The step changed nothing, so the state is still the one that it started from.
// Its weights may be far gone, so it replaces no checkpoint.
void Loop::stopAt(const StepRecord &Failed) {
  bool FixedScale =
      Failed.LossScale && !Exec.find(abi::ROLE_OPTIMIZER, abi::LossScale);
  std::string Cause = fmt::format(
      "{}; look for a rate{} that is too high, or for NaN in the data",
      Model.describeGradient(Failed), FixedScale ? " or a loss_scale" : "");
  if (std::isinf(Failed.GradNorm))
    Cause = Model.describeGradient(Failed) +
            "; scale the data or the loss down, or lower the rate";
  // Nor do those queued behind it.
  for (; Queued > Failed.Step; --Queued)
    Model.finishStep();
  try {
    saveCheckpoint(Exec, Folder.failure(), Facts, Notes);
  } catch (const Error &Unsaved) {
    throw Error("{}\n  {}", Cause, Unsaved.what());
  }
  Exec.job().barrier();
  throw Error("{}\n  to find its cause, repeat `ingot train` with --find-nan",
              Cause);
}

// A checkpoint includes its step's validation, so resuming skips both.
void Loop::validateAndSave() {
  bool Validates = validatesAfter(Facts.Batches);
  bool Saves = savesAfter(Facts.Batches);
  if (!Validates && !Saves)
    return;
  Instant Start = now();
  if (Validates)
    validate(*Data.Validation);
  if (Saves)
    save();
  if (!Timing)
    return;
  // Or the others would count the first replica's writing as communication.
  Exec.job().barrier();
  Timing->notePause({Start, now()});
}

void Loop::validate(const Dataset &Set) {
  const Scores &Means = Model.validate(Set);
  if (Log)
    Log->addValidation(Facts.Batches, Means);
  bool Improved = Best.improve(Facts.BestScore, Means);
  Display.validation(Facts.Batches, Means, Improved);
  if (!Improved)
    return;
  if (Log)
    Log->sync();
  saveWeights(Exec, Folder.best(), WeightSet::Averaged, Notes);
  saveCheckpoint(Exec, Folder.bestCheckpoint(), Facts, Notes);
  BestAt = Facts.Batches;
}

void Loop::replaceCheckpoint() {
  bool Writes = Exec.job().isFirst();
  if (Writes && SavedAt && Facts.Keep > 1)
    copyCheckpoint(Folder.checkpoint(), Folder.checkpoint(*SavedAt));
  if (BestAt != Facts.Batches)
    saveCheckpoint(Exec, Folder.checkpoint(), Facts, Notes);
  else if (Writes)
    copyCheckpoint(Folder.bestCheckpoint(), Folder.checkpoint());
  SavedAt = Facts.Batches;
  if (Writes)
    pruneCheckpoints(Folder, Facts.Batches, Facts.Keep - 1);
}

// Wherever a crash falls, the log reaches the checkpoint's step, and weights
// are never older than the checkpoint and never there without one. So weights
// alone in a folder are someone's result, and not to be replaced.
void Loop::save() {
  TraceRange Range("save");
  if (Log)
    Log->sync();
  bool First = !SavedAt;
  if (!First)
    saveLastWeights(Exec, Folder, Notes);
  replaceCheckpoint();
  if (First)
    saveLastWeights(Exec, Folder, Notes);
  // No replica gives up its signal handlers while another is still writing.
  Exec.job().barrier();
}

std::string Loop::describeCheckpoint() const {
  if (!SavedAt)
    return "the run stops, with no checkpoint";
  return fmt::format("the run stops; '{}' holds step {}",
                     Folder.checkpoint().string(), *SavedAt);
}

} // namespace ingot::runtime
