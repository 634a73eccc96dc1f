#include "runtime/train/Plan.h"

#include "runtime/data/Splits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/train/Criterion.h"

namespace ingot::runtime {

RunFacts planRun(const abi::Program &Program, const TrainSettings &Settings,
                 const Dataset &Training) {
  const abi::Recipe &Recipe = Program.recipe();
  RunFacts Facts;
  Facts.Steps = Settings.Steps.value_or(recipeSteps(Recipe, Training));
  Facts.Seed = Settings.Seed.value_or(0);
  uint64_t Tenth = (Facts.Steps + 9) / 10;
  Facts.ValidateEvery = Settings.ValidateEvery.value_or(Tenth);
  Facts.SaveEvery = Settings.SaveEvery.value_or(Tenth);
  Facts.Keep = Settings.Keep.value_or(3);
  Facts.Best = Criterion(Program, Settings.Best.value_or("loss")).text();
  Facts.BatchSize = Recipe.batch();
  Facts.TrainingSamples = Training.Size;
  Facts.Shuffle = Recipe.shuffle();
  Facts.Holdout = Recipe.holdout();
  return Facts;
}

static void amendLength(const abi::Recipe &Recipe,
                        std::optional<uint64_t> Steps, RunFacts &Facts) {
  if (!Steps) {
    if (!Recipe.has_steps() || Recipe.steps() != Facts.Steps)
      note(fmt::format("the run's length stays {} steps, as in the checkpoint; "
                       "--steps changes it",
                       Facts.Steps));
    return;
  }
  if (*Steps == Facts.Steps)
    return;
  if (*Steps <= Facts.Batches)
    throw Error("cannot resume with --steps {}: the run has already made {} "
                "of its {} steps",
                *Steps, Facts.Batches, Facts.Steps);
  note(fmt::format("the run's length changes from {} to {} steps, and its "
                   "schedule with it",
                   Facts.Steps, *Steps));
  Facts.Steps = *Steps;
}

void amendRun(const abi::Program &Program, const TrainSettings &Settings,
              RunFacts &Facts) {
  if (Settings.Seed && *Settings.Seed != Facts.Seed)
    throw Error("cannot resume with --seed {}: the run has seed {}",
                *Settings.Seed, Facts.Seed);
  if (Settings.Best && Criterion(Program, *Settings.Best).text() != Facts.Best)
    throw Error("cannot resume with --best {}: the run has --best {}",
                *Settings.Best, Facts.Best);
  amendLength(Program.recipe(), Settings.Steps, Facts);
  Facts.ValidateEvery = Settings.ValidateEvery.value_or(Facts.ValidateEvery);
  Facts.SaveEvery = Settings.SaveEvery.value_or(Facts.SaveEvery);
  Facts.Keep = Settings.Keep.value_or(Facts.Keep);
}

void checkSameData(const RunFacts &Facts, const Dataset &Training) {
  if (Training.Size != Facts.TrainingSamples)
    throw Error(
        "cannot resume: the training data has {} samples, but the run "
        "had {}; to train on other data, start a new run with --weights",
        Training.Size, Facts.TrainingSamples);
}

} // namespace ingot::runtime
