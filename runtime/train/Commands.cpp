#include "runtime/train/Commands.h"

#include "runtime/job/Agreement.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/train/Loading.h"
#include "runtime/train/Loop.h"
#include "runtime/train/Plan.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace ingot::runtime {

static void checkMayStart(const RunFolder &Folder,
                          const TrainSettings &Settings) {
  if (Settings.Resume && fs::exists(Folder.weights()))
    throw Error("'{}' has weights but no checkpoint to resume from; choose "
                "another folder with --out, or replace them with --overwrite",
                Folder.path().string());
  if (!Settings.Resume && !Settings.Overwrite && Folder.holdsRun())
    throw Error("'{}' already holds a run; continue it with --resume, replace "
                "it with --overwrite, or choose another folder with --out",
                Folder.path().string());
}

static std::string start(Executor &Exec, const ModelSettings &Model,
                         const TrainSettings &Settings, const Options &Values,
                         RunFolder &Folder) {
  const abi::Program &Program = Exec.program();
  if (Exec.job().isFirst())
    checkMayStart(Folder, Settings);
  Weights Stored = givenWeights(Exec, Model);
  Readers Source(Program, Values, Stored.Notes,
                 /*MayRelearn=*/!Model.Fresh.empty());
  Splits Data = loadSameSplits(Exec, Source);
  RunFacts Facts = planRun(Program, Settings, Data.Training);
  Facts.OptionValues = Values.values();
  Stepper Step(Exec, Values, Facts.Seed, Facts.Steps, Stored.Tensors);
  Stored = {};

  // Only now that everything has loaded may an older run go.
  Exec.job().barrier();
  if (Exec.job().isFirst())
    Folder.clear();
  return Loop(Exec, Step, Data, Folder, std::move(Facts), Source.learned())
      .run(Settings.StopAfter, Settings.Profile);
}

static std::string resume(Executor &Exec, const ModelSettings &Model,
                          const TrainSettings &Settings, Options &Values,
                          const RunFolder &Folder) {
  const abi::Program &Program = Exec.program();
  Weights Stored = savedState(Exec, Folder);
  RunFacts Facts = decodeFacts(Stored.Notes);
  amendRun(Program, Settings, Facts);
  bool Finished = Facts.Batches == Facts.Steps;
  bool Idle =
      Finished || Facts.Batches >= Settings.StopAfter.value_or(Facts.Steps);
  if (Idle)
    note(fmt::format("nothing to do: the run in '{}' has {} {} of {} steps",
                     Folder.path().string(),
                     Finished ? "finished, with" : "already made",
                     Facts.Batches, Facts.Steps));
  else
    Values.inherit(Facts.OptionValues);
  Readers Source(Program, Values, Stored.Notes);
  // Weights are missing if the run was killed inside its first save.
  bool HasWeights = firstFinds(Exec.job(), Folder.weights());
  if (Idle && HasWeights)
    return "";

  Stepper Step(Exec, Values, Facts.Seed, Facts.Steps, Stored.Tensors);
  Stored = {};
  if (!HasWeights)
    saveLastWeights(Exec, Folder, Source.learned());
  if (Idle)
    return "";

  Splits Data = loadSameSplits(Exec, Source);
  checkSameData(Facts, Data.Training);
  Facts.OptionValues = Values.values();
  note(fmt::format("resuming after step {}{}", Facts.Batches,
                   Model.WeightFiles.empty()
                       ? ""
                       : "; the checkpoint takes the place of --weights"));
  return Loop(Exec, Step, Data, Folder, std::move(Facts), Source.learned())
      .run(Settings.StopAfter, Settings.Profile);
}

std::string train(Executor &Exec, const ModelSettings &Model,
                  const TrainSettings &Settings) {
  const abi::Program &Program = Exec.program();
  Options Values(Program, Model.Assignments);
  if (Settings.Best) {
    Criterion Best(Program, *Settings.Best);
    if (!hasValidation(Program))
      throw UsageError("--best needs validation data, and the model has none");
    note(fmt::format("best.safetensors follows {}", Best.text()));
  }
  RunFolder Folder(Settings.Out, Exec.job().isFirst());
  if (Settings.Resume && firstFinds(Exec.job(), Folder.checkpoint()))
    return resume(Exec, Model, Settings, Values, Folder);
  return start(Exec, Model, Settings, Values, Folder);
}

std::string evaluate(Executor &Exec, const ModelSettings &Model,
                     uint64_t Seed) {
  const abi::Program &Program = Exec.program();
  Options Values(Program, Model.Assignments);
  Weights Stored = givenWeights(Exec, Model);
  Readers Source(Program, Values, Stored.Notes);
  Dataset Set = loadValidation(Program, Source);
  checkSameSamples(Exec.job(), Set, "validation");
  if (Model.WeightFiles.empty())
    note("scoring freshly initialized weights; give trained ones with "
         "--weights");
  // Counting epochs would take the training data. With `step` at 0, a schedule
  // is at its start whatever the length.
  uint64_t Steps = std::max<uint64_t>(Program.recipe().steps(), 1);
  Stepper Step(Exec, Values, Seed, Steps, Stored.Tensors);
  return validationJson(Step.validate(Set)) + "\n";
}

} // namespace ingot::runtime
