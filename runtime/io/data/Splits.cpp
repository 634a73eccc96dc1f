#include "runtime/io/data/Splits.h"

#include "runtime/io/data/Blocks.h"
#include "runtime/io/data/Order.h"
#include "runtime/io/store/Cache.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <malloc.h>

namespace ingot::runtime {

/// Fills \p Parts with the samples of \p Set. No window crosses from one file
/// to the next, or a row that was left out.
static void addRuns(Dataset &Set, std::span<const Range> Parts) {
  const Column &First = Set.Columns.front();
  std::set<uint64_t> Cuts;
  for (const Source *Next : sourcesOf(Set.Columns)) {
    if (First.reach() > 1)
      Cuts.insert(Next->starts().begin(), Next->starts().end());
    if (First.series())
      std::ranges::copy(Next->gaps(), std::inserter(Cuts, Cuts.end()));
  }
  Set.Size = 0;
  for (Range Part : Parts) {
    // A forecast of held-out rows may start from the rows before them.
    if (const std::optional<Series> &Window = First.series();
        Window && Window->Future != 0)
      Part.First -= Set.IsHeld ? std::min(Part.First, Window->Past) : 0;
    while (Part.size() != 0) {
      auto Cut = Cuts.upper_bound(Part.First);
      Range Own = {Part.First,
                   Cut == Cuts.end() ? Part.End : std::min(*Cut, Part.End)};
      Part.First = Own.End;
      if (Own.size() < First.reach())
        continue;
      uint64_t Spare = Own.size() - First.reach();
      Set.Runs.push_back({Set.Size, Spare / First.stride() + 1, Own.First,
                          Spare % First.stride()});
      Set.Size += Set.Runs.back().Count;
    }
  }
}

static Dataset makeSet(std::vector<Column> Columns, const abi::Recipe &Recipe,
                       bool Trains,
                       const std::shared_ptr<const Sides> &Holdout) {
  Dataset Set;
  Set.Columns = std::move(Columns);
  Set.Shuffle = Trains && Recipe.shuffle();
  Set.Augment = Trains;
  Set.IsHeld = !Trains && Holdout->countHeld() != 0;
  if (Set.Columns.empty()) { // A model with no inputs.
    Set.Size = std::max<uint64_t>(Recipe.batch(), 1);
    return Set;
  }
  const Column &First = Set.Columns.front();
  uint64_t Length =
      Set.IsHeld ? Holdout->countHeld() : First.length() - Holdout->countHeld();
  Set.Size = Length;
  if (Holdout->isScattered())
    Set.Scattered = Holdout;
  else
    addRuns(Set, Holdout->ranges(Set.IsHeld, First.length()));
  if (Set.Size == 0)
    throw Error("'{}' is too short: it has {} {}s for {}, but one window needs "
                "{}{}",
                First.path(), Length, First.unit(),
                Trains ? "training" : "validation", First.reach(),
                Length < First.reach() ? "" : " in a row, of one file");
  return Set;
}

uint64_t recipeSteps(const abi::Recipe &Recipe, const Dataset &Training) {
  if (!Recipe.has_epochs())
    return Recipe.steps();
  return ceilCount(Recipe.epochs() * static_cast<double>(Training.Size) /
                   static_cast<double>(Recipe.batch()));
}

bool hasValidation(const abi::Program &Program) {
  return Program.recipe().holdout().share() > 0 ||
         !Program.validation_data().empty();
}

/// All but the blocks.
static Splits makeSplits(const abi::Program &Program, Readers &Source,
                         const SplitSettings &Settings) {
  const abi::Recipe &Recipe = Program.recipe();
  bool HoldsOut = Recipe.holdout().share() > 0;
  if (HoldsOut && !Program.validation_data().empty())
    throw Error("the model has both `holdout` and `data validation`");
  Splits Result;
  std::vector<Column> Columns = Source.readTraining();
  auto Holdout = std::make_shared<Sides>();
  if (!Columns.empty()) {
    std::vector<Exposure> Past = findExposures(Source.learned());
    *Holdout = holdOut(Columns, Recipe.holdout(), Settings.Given, Past);
    saveExposures(Source.learned(), Past);
    Result.Whole = stampOf(Columns, {0, Columns.front().length()});
    Result.HoldsByPosition = Past.back().By == Exposure::Rule::Old ||
                             Past.back().By == Exposure::Rule::Places;
  }
  Result.Training = makeSet(Columns, Recipe, /*Trains=*/true, Holdout);
  Source.measure(*Holdout);
  if (hasValidation(Program))
    Result.Validation = makeSet(HoldsOut ? Columns : Source.readValidation(),
                                Recipe, /*Trains=*/false, Holdout);
  return Result;
}

static std::function<uint64_t()> capacityFor(const SplitSettings &Settings) {
  return [&] { return Settings.Agree(Cache().capacity()); };
}

Splits loadSplits(const abi::Program &Program, Readers &Source,
                  const SplitSettings &Settings) {
  Splits Result = makeSplits(Program, Source, Settings);
  planBlocks(&Result.Training,
             Result.Validation ? &*Result.Validation : nullptr, Settings.Order,
             capacityFor(Settings));
  // No budget counts the readers' scratch, so it goes back before the steps.
  ::malloc_trim(0);
  return Result;
}

Dataset loadValidation(const abi::Program &Program, Readers &Source,
                       const SplitSettings &Settings) {
  if (!hasValidation(Program))
    throw Error("the model has no validation data; add a `data validation` "
                "block, or `holdout` to its `data train` block");
  Dataset Set = Program.validation_data().empty()
                    ? makeSplits(Program, Source, Settings).Validation.value()
                    : makeSet(Source.readValidation(), Program.recipe(),
                              /*Trains=*/false, std::make_shared<Sides>());
  planBlocks(nullptr, &Set, std::nullopt, capacityFor(Settings));
  return Set;
}

} // namespace ingot::runtime
