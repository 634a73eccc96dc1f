#include "runtime/data/Splits.h"

#include "runtime/data/Order.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <cmath>

namespace ingot::runtime {
namespace {

enum class Use : uint8_t { Training, Validation };

} // namespace

/// Rounds up, but not on account of rounding error: 0.07 * 100 gives 7.
static uint64_t ceilCount(double Product) {
  constexpr double Rounding = 1e-15;
  constexpr double Most = 0x1p62;
  return static_cast<uint64_t>(
      std::ceil(std::clamp(Product * (1 - Rounding), 0.0, Most)));
}

static void selectRows(Dataset &Set, Use For, double Fraction) {
  const Column &First = Set.Columns.front();
  uint64_t Rows = First.length();
  Set.Size = Rows;
  if (Fraction > 0) {
    auto Held = std::max<uint64_t>(
        1, std::llround(Fraction * static_cast<double>(Rows)));
    if (Held >= Rows)
      throw Error("holdout = {} leaves none of the {} samples of '{}' for "
                  "training",
                  Fraction, Rows, First.path());
    Set.Size = For == Use::Training ? Rows - Held : Held;
    Set.Select = [Split = Holdout(Rows, Held), For](uint64_t Index) {
      return For == Use::Training ? Split.keptRow(Index) : Split.heldRow(Index);
    };
  }
  Set.EpochSize = Set.Size;
}

static void selectWindows(Dataset &Set, Use For, double Fraction) {
  const Column &First = Set.Columns.front();
  uint64_t Start = 0;
  uint64_t Length = First.length();
  if (Fraction > 0) {
    uint64_t Kept =
        Length -
        std::min(Length, ceilCount(Fraction * static_cast<double>(Length)));
    Start = For == Use::Training ? 0 : Kept;
    Length = For == Use::Training ? Kept : Length - Kept;
  }
  // A window needs one more character, for the last of its targets.
  uint64_t Window = First.sampleElements();
  if (Length <= Window)
    throw Error("'{}' is too short: it has {} characters for {}, but one "
                "window needs {}",
                First.path(), Length,
                For == Use::Training ? "training" : "validation", Window + 1);
  uint64_t Stride = Set.Shuffle ? 1 : Window;
  Set.Size = (Length - Window - 1) / Stride + 1;
  Set.EpochSize = Length / Window;
  Set.Select = [=](uint64_t Index) { return Start + Index * Stride; };
}

static Dataset makeSet(std::vector<Column> Columns, Use For,
                       const abi::Recipe &Recipe) {
  Dataset Set;
  Set.Columns = std::move(Columns);
  Set.Shuffle = For == Use::Training && Recipe.shuffle();
  if (Set.Columns.empty()) // A model with no inputs.
    Set.Size = Set.EpochSize = std::max<uint64_t>(Recipe.batch(), 1);
  else if (Set.Columns.front().isWindowed())
    selectWindows(Set, For, Recipe.holdout());
  else
    selectRows(Set, For, Recipe.holdout());
  return Set;
}

uint64_t recipeSteps(const abi::Recipe &Recipe, const Dataset &Training) {
  if (!Recipe.has_epochs())
    return Recipe.steps();
  return ceilCount(Recipe.epochs() * static_cast<double>(Training.EpochSize) /
                   static_cast<double>(Recipe.batch()));
}

bool hasValidation(const abi::Program &Program) {
  return Program.recipe().holdout() > 0 || !Program.validation_data().empty();
}

Splits loadSplits(const abi::Program &Program, Readers &Source) {
  const abi::Recipe &Recipe = Program.recipe();
  if (Recipe.holdout() > 0 && !Program.validation_data().empty())
    throw Error("the model has both `holdout` and `data validation`");
  Splits Result;
  Result.Training = makeSet(Source.readTraining(), Use::Training, Recipe);
  if (hasValidation(Program))
    Result.Validation = makeSet(Recipe.holdout() > 0 ? Result.Training.Columns
                                                     : Source.readValidation(),
                                Use::Validation, Recipe);
  return Result;
}

Dataset loadValidation(const abi::Program &Program, Readers &Source) {
  if (!hasValidation(Program))
    throw Error("the model has no validation data; add a `data validation` "
                "block, or `holdout` to its `data train` block");
  const abi::Recipe &Recipe = Program.recipe();
  return makeSet(Recipe.holdout() > 0 ? Source.readTraining()
                                      : Source.readValidation(),
                 Use::Validation, Recipe);
}

} // namespace ingot::runtime
