#include "runtime/trainer/loop/Plan.h"

#include "runtime/engine/core/Program.h"
#include "runtime/io/data/OldHoldout.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/loop/Criterion.h"

#include <algorithm>

namespace ingot::runtime {

static void applyIntervals(const TrainSettings &Settings, RunFacts &Facts) {
  if (Settings.ValidateEvery)
    Facts.ValidateEvery = Settings.ValidateEvery;
  if (Settings.SaveEvery)
    Facts.SaveEvery = Settings.SaveEvery;
  Facts.SaveMinutes = Settings.SaveMinutes.value_or(Facts.SaveMinutes);
  Facts.Keep = Settings.Keep.value_or(Facts.Keep);
  Facts.Patience = Settings.Patience.value_or(Facts.Patience);
}

static void noteData(const Splits &Data, RunFacts &Facts) {
  Facts.TrainingSamples = Data.Training.Size;
  Facts.Order = Data.Training.Order;
  Facts.Data = Data.Whole.text();
}

RunFacts planRun(const abi::Program &Program, const ModelSettings &Model,
                 const TrainSettings &Settings, const Splits &Data) {
  const abi::Recipe &Recipe = Program.recipe();
  RunFacts Facts;
  Facts.Steps = Settings.Steps.value_or(recipeSteps(Recipe, Data.Training));
  Facts.Seed = Model.Forward.Seed.value_or(0);
  applyIntervals(Settings, Facts);
  Facts.Best = Criterion(Program, Settings.Best.value_or("loss")).text();
  Facts.BatchSize = Recipe.batch();
  Facts.Shuffle = Recipe.shuffle();
  Facts.Holdout = Recipe.holdout().share();
  noteData(Data, Facts);
  return Facts;
}

static void changeLength(uint64_t Steps, RunFacts &Facts) {
  if (Steps == Facts.Steps)
    return;
  if (Steps <= Facts.Batches)
    throw Error(
        "cannot resume with a length of {} steps: the run has already made {} "
        "of its {}; --steps gives another",
        Steps, Facts.Batches, Facts.Steps);
  note(fmt::format("the run's length changes from {} to {} steps, and its "
                   "schedule with it",
                   Facts.Steps, Steps));
  Facts.Steps = Steps;
}

/// The criterion changes only if the model has lost its metric.
static void amendBest(const abi::Program &Program,
                      const std::optional<std::string> &Best, RunFacts &Facts) {
  std::string Name = Facts.bestMetric();
  bool IsKnown =
      Name == "loss" || std::ranges::count(metricNames(Program), Name) != 0;
  if (!IsKnown && !Best)
    throw Error("the run's best weights follow the metric '{}', which the "
                "model no longer has; name another with --best",
                Name);
  if (!Best)
    return;
  std::string Chosen = Criterion(Program, *Best).text();
  if (IsKnown && Chosen != Facts.Best)
    throw Error("cannot resume with --best {}: the run has --best {}", *Best,
                Facts.Best);
  Facts.Best = Chosen;
}

void amendRun(const abi::Program &Program, const ModelSettings &Model,
              const TrainSettings &Settings, RunFacts &Facts) {
  if (std::optional<uint64_t> Seed = Model.Forward.Seed;
      Seed && *Seed != Facts.Seed)
    throw Error("cannot resume with --seed {}: the run has seed {}", *Seed,
                Facts.Seed);
  amendBest(Program, Settings.Best, Facts);
  changeLength(Settings.Steps.value_or(Facts.Steps), Facts);
  applyIntervals(Settings, Facts);
}

bool lacksDefinitions(const abi::Program &Program, const RunFacts &Facts) {
  auto IsLength = [](const std::string &Name) {
    return Name == "steps" || Name == "epochs";
  };
  return std::ranges::any_of(
      sectionOf(Facts.Model, "defined."), [&](const auto &Had) {
        return std::ranges::none_of(
            Program.definitions(), [&](const abi::Definition &Has) {
              return Has.name() == Had.first ||
                     (IsLength(Has.name()) && IsLength(Had.first));
            });
      });
}

/// \p Now, with the length that the run's own model had.
static abi::Recipe earlierRecipe(abi::Recipe Now, const RunFacts &Facts) {
  if (auto Steps = Facts.Model.find("steps"); Steps != Facts.Model.end())
    Now.set_steps(parseNumber<uint64_t>(Steps->second).value_or(0));
  if (auto Epochs = Facts.Model.find("epochs"); Epochs != Facts.Model.end())
    Now.set_epochs(parseNumber<double>(Epochs->second).value_or(0));
  return Now;
}

bool isLengthEdited(const abi::Program &Program, const TrainSettings &Settings,
                    const RunFacts &Facts) {
  const abi::Recipe &Now = Program.recipe();
  abi::Recipe Then = earlierRecipe(Now, Facts);
  return !Settings.Steps &&
         (Then.steps() != Now.steps() || Then.epochs() != Now.epochs());
}

/// Mending the sample that stopped a run needs no flag, and adds no sample.
static void checkSameData(const TrainSettings &Settings, const Splits &Data,
                          const RunFacts &Facts) {
  const std::vector<Column> &Columns = Data.Training.Columns;
  if (Columns.empty())
    return;
  // Release 0.1 kept only a count, of its own.
  std::optional<Stamp> Then = Stamp::parse(Facts.Data);
  uint64_t Had = Then ? Then->Length : Facts.TrainingSamples;
  uint64_t Has = Then ? Data.Whole.Length
                      : countAsOld(Columns, Facts.Holdout, Facts.Shuffle);
  if (Then ? Then->matches(Data.Whole) : Has == Had)
    return;
  std::string Change = Has == Had
                           ? "its content or its order differs"
                           : fmt::format("it has {} {}s, and had {}", Has,
                                         Columns.front().unit(), Had);
  if (!Settings.DataChanged && !(Facts.DataFailed && Has <= Had))
    throw Error("cannot resume: the training data, '{}', has changed: {}\n  "
                "restore it or, if that is meant, add --data-changed",
                findWidest(Columns).path(), Change);
  note("the run goes on with changed data: " + Change);
}

void fitRunToData(const abi::Program &Program, const TrainSettings &Settings,
                  const Splits &Data, RunFacts &Facts) {
  const Dataset &Training = Data.Training;
  checkSameData(Settings, Data, Facts);
  noteData(Data, Facts);
  Facts.DataFailed = false;
  uint64_t Steps = recipeSteps(Program.recipe(), Training);
  if (Settings.Steps || Steps == Facts.Steps)
    return;
  if (!isLengthEdited(Program, Settings, Facts))
    return note(
        fmt::format("the run's length stays {} steps, as in the checkpoint; "
                    "--steps changes it",
                    Facts.Steps));
  // The edit is plain only if the length was the text's own until now.
  if (lacksDefinitions(Program, Facts) ||
      recipeSteps(earlierRecipe(Program.recipe(), Facts), Training) !=
          Facts.Steps)
    throw Error("the model now asks for {0} steps, and the run had {1}; say "
                "which holds, with --steps {0} or --steps {1}",
                Steps, Facts.Steps);
  changeLength(Steps, Facts);
}

static uint64_t divideUp(uint64_t Whole, uint64_t Parts) {
  return (Whole + Parts - 1) / Parts;
}

// A sample takes about a third as long to score as to train on, so scoring a
// quarter as many adds a twelfth to a run. One batch is never worth saving.
uint64_t validationInterval(const RunFacts &Facts, const Dataset &Validation) {
  uint64_t Batches = divideUp(Validation.Size, Facts.BatchSize);
  uint64_t Count = Batches == 1
                       ? 10
                       : std::clamp<uint64_t>(Facts.Steps / 4 / Batches, 1, 10);
  return Facts.ValidateEvery.value_or(divideUp(Facts.Steps, Count));
}

uint64_t saveInterval(const RunFacts &Facts) {
  return Facts.SaveEvery.value_or(divideUp(Facts.Steps, 10));
}

} // namespace ingot::runtime
