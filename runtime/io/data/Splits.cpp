#include "runtime/io/data/Splits.h"

#include "runtime/io/data/Order.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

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

/// The source whose files set the order: the one with the most, and of those
/// the one with the largest samples. Null if each has one file.
static const Column *findSharded(const Dataset &Set) {
  const Column &Most =
      *std::ranges::max_element(Set.Columns, {}, [](const Column &Next) {
        return std::pair(Next.source().starts().size(), Next.sampleBytes());
      });
  return Most.source().starts().size() > 2 ? &Most : nullptr;
}

/// A sixteenth of the shards, so that a small cache holds a window and the next
/// and training starts early. A few small files are better mixed whole.
static size_t windowShards(const Column &Lead) {
  size_t Count = Lead.source().starts().size() - 1;
  uint64_t Elements =
      Lead.length() * (Lead.isWindowed() ? 1 : Lead.sampleElements());
  if (Count < 8 && Elements <= 1 << 24)
    return Count;
  return std::clamp<size_t>(Count / 16, 1, 8);
}

static void shardRows(Dataset &Set, std::span<const uint64_t> Starts) {
  uint64_t Index = 0;
  for (size_t I = 1; I < Starts.size(); ++I) {
    uint64_t Next = Index;
    for (uint64_t Above = Set.Size; Next < Above;) {
      uint64_t Middle = std::midpoint(Next, Above);
      if (Set.Select(Middle) < Starts[I])
        Next = Middle + 1;
      else
        Above = Middle;
    }
    if (Next > Index)
      Set.Shards.push_back({Starts[I - 1], Starts[I], Next - Index, Index});
    Index = Next;
  }
}

/// No window crosses from one file to the next, which may not be at hand.
static void shardWindows(Dataset &Set, uint64_t Begin, uint64_t End) {
  std::set<uint64_t> Cuts = {End};
  for (const Column &Next : Set.Columns)
    for (uint64_t Start : Next.source().starts())
      if (Start > Begin && Start < End)
        Cuts.insert(Start);
  Set.Window = Set.Columns.front().sampleElements();
  Set.Size = 0;
  for (uint64_t Cut : Cuts) {
    uint64_t First = std::exchange(Begin, Cut);
    if (Cut - First <= Set.Window)
      continue;
    uint64_t Count = (Cut - First - 1) / Set.Window;
    Set.Shards.push_back({First, Cut, Count, Set.Size});
    Set.Size += Count;
  }
  Set.EpochSize = Set.Size;
  if (Set.Size == 0)
    throw Error("the files of '{}' are too short: one window needs {} {}s of "
                "one file",
                Set.Columns.front().path(), Set.Window + 1,
                Set.Columns.front().source().Unit);
}

static void selectRows(Dataset &Set, Use For, double Fraction) {
  const Column &First = Set.Columns.front();
  uint64_t Rows = First.length();
  Set.Size = Rows;
  if (Fraction > 0) {
    uint64_t Held = Holdout::count(Rows, Fraction);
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
  if (const Column *Lead = findSharded(Set))
    shardRows(Set, Lead->source().starts());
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
  // A window needs one more id, for the last of its targets.
  uint64_t Window = First.sampleElements();
  if (Length <= Window)
    throw Error("'{}' is too short: it has {} {}s for {}, but one "
                "window needs {}",
                First.path(), Length, First.source().Unit,
                For == Use::Training ? "training" : "validation", Window + 1);
  if (findSharded(Set))
    return shardWindows(Set, Start, Start + Length);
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
  Set.Augment = For == Use::Training;
  if (Set.Columns.empty()) // A model with no inputs.
    Set.Size = Set.EpochSize = std::max<uint64_t>(Recipe.batch(), 1);
  else if (Set.Columns.front().isWindowed())
    selectWindows(Set, For, Recipe.holdout());
  else
    selectRows(Set, For, Recipe.holdout());
  if (!Set.Shards.empty() && Set.Shuffle)
    Set.WindowShards = windowShards(*findSharded(Set));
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
