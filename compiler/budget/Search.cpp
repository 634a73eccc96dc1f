/// \file
/// Every plan is measured with the real passes, which for a large model take a
/// second or so. The search therefore guesses from lines through the plans that
/// it has seen, and passes over the tiers that cannot beat the best so far.

#include "compiler/budget/Search.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace ingot::nn;

namespace ingot {

/// A plan must be estimated this much faster to displace a simpler one.
static constexpr double Margin = 0.02;
static constexpr std::array Shares{0.25, 0.5, 0.75, 1.0};

std::string describe(const Choice &Chosen) {
  std::string Text =
      llvm::formatv("micro_batch = {0} and recompute = {1}", Chosen.MicroBatch,
                    stringifyRecompute(Chosen.Recompute));
  if (Chosen.Recomputed < 1)
    Text += llvm::formatv(" for the first {0:P0} of the forward pass",
                          Chosen.Recomputed);
  return Text;
}

namespace {

class Search {
public:
  Search(exec::SettingsOp Settings, Planner Plan);
  std::optional<Outcome> run();

private:
  const Trial *attempt(const Choice &Chosen);
  const Trial *attemptSmallest(Recompute Kind);
  const Trial *findLargest(Choice Tier, int64_t Above, double PerRow);
  void avoidPadding(Choice Largest);
  void searchShares(Recompute Kind, int64_t Above);

  bool fits(const Trial *Tried) const {
    return Tried && Tried->Costs.Memory.Peak <= Budget;
  }
  double activationsPerRow(const Trial &Tried) const {
    return static_cast<double>(Tried.Costs.Memory[Holding::Activations]) /
           static_cast<double>(Tried.Chosen.MicroBatch);
  }

  Planner Plan;
  int64_t Budget, Rows;
  Recompute Given;
  /// The micro-batches below Rows that are worth trying, ascending.
  std::vector<int64_t> Sizes;
  std::map<Choice, std::optional<Trial>> Tried;
  const Trial *Whole = nullptr, *Best = nullptr;
};

} // namespace

Search::Search(exec::SettingsOp Settings, Planner Plan)
    : Plan(Plan), Budget(Settings.getMemoryAttr().getInt()),
      Rows(static_cast<int64_t>(Settings.getMicroBatch())),
      Given(Settings.getRecompute()) {
  // The last part is padded, so only the least size for each count of parts.
  auto Grain = static_cast<int64_t>(Settings.getGrain());
  if (Settings.getSplittable())
    for (int64_t Grains = Rows / Grain, Size = Grains; Size > 1;) {
      Size = llvm::divideCeilSigned(Grains,
                                    llvm::divideCeilSigned(Grains, Size - 1));
      Sizes.push_back(Size * Grain);
    }
  std::ranges::reverse(Sizes);
}

/// Null if the model does not allow it.
const Trial *Search::attempt(const Choice &Chosen) {
  auto [Place, IsNew] = Tried.try_emplace(Chosen);
  std::optional<Trial> &Result = Place->second;
  if (IsNew)
    if (std::optional<Measures> Costs = Plan(Chosen))
      Result = {Chosen, std::move(*Costs)};
  if (!Result) {
    llvm::erase(Sizes, Chosen.MicroBatch);
    return nullptr;
  }
  if (fits(&*Result) &&
      (!Best || Result->Costs.Seconds < (1 - Margin) * Best->Costs.Seconds))
    Best = &*Result;
  return &*Result;
}

const Trial *Search::attemptSmallest(Recompute Kind) {
  while (!Sizes.empty())
    if (const Trial *Smallest = attempt({Sizes.front(), Kind}))
      return Smallest;
  return nullptr;
}

/// The largest split size above \p Above that fits. \p PerRow is a guess of the
/// bytes that each row adds.
const Trial *Search::findLargest(Choice Tier, int64_t Above, double PerRow) {
  const Footprint &Memory = Whole->Costs.Memory;
  // A point on the line. Split batches keep all gradients beside activations.
  double Size = 0;
  auto Peak = static_cast<double>(Memory.Peak + Memory.Shared -
                                  Memory[Holding::Activations]);
  const Trial *Largest = nullptr;
  int64_t Below = Rows;
  for (unsigned Round = 0;; ++Round) {
    auto First = llvm::upper_bound(Sizes, Above);
    auto End = llvm::lower_bound(Sizes, Below);
    if (First >= End)
      return Largest;
    double Guess = Size + (static_cast<double>(Budget) - Peak) / PerRow;
    auto Next = std::partition_point(First + 1, End, [&](int64_t Each) {
      return static_cast<double>(Each) <= Guess;
    });
    // Halving bounds the work where memory is far from linear.
    constexpr unsigned Guesses = 4;
    Tier.MicroBatch = Round < Guesses ? Next[-1] : First[(End - First) / 2];
    const Trial *Found = attempt(Tier);
    if (!Found)
      continue;
    (fits(Found) ? Above : Below) = Tier.MicroBatch;
    if (fits(Found))
      Largest = Found;
    Size = static_cast<double>(Tier.MicroBatch);
    Peak = static_cast<double>(Found->Costs.Memory.Peak);
    PerRow = activationsPerRow(*Found);
  }
}

/// A smaller size can be faster, if it wastes fewer rows.
void Search::avoidPadding(Choice Largest) {
  auto Padded = [&](int64_t Size) {
    return static_cast<double>(llvm::alignTo(Rows, Size));
  };
  std::vector<int64_t> Smaller(Sizes.begin(),
                               llvm::lower_bound(Sizes, Largest.MicroBatch));
  for (int64_t Size : llvm::reverse(Smaller))
    if (Padded(Size) < (1 - Margin) * Padded(Largest.MicroBatch)) {
      Largest.MicroBatch = Size;
      attempt(Largest);
    }
}

/// Recomputing is of use only at a size above \p Above, which fits without it.
void Search::searchShares(Recompute Kind, int64_t Above) {
  const Trial *All = attempt({Rows, Kind});
  if (!All || (!Best && !fits(All) && !fits(attemptSmallest(Kind))))
    return;
  for (double Share : Shares) {
    double AtBest = std::lerp(Whole->Costs.Seconds, All->Costs.Seconds, Share);
    if (Best && AtBest >= (1 - Margin) * Best->Costs.Seconds)
      return;
    if (fits(All) && fits(attempt({Rows, Kind, Share})))
      return;
    if (const Trial *Largest =
            findLargest({0, Kind, Share}, Above,
                        std::lerp(activationsPerRow(*Whole),
                                  activationsPerRow(*All), Share))) {
      Above = Largest->Chosen.MicroBatch;
      avoidPadding(Largest->Chosen);
    }
  }
}

std::optional<Outcome> Search::run() {
  llvm::SmallVector<Recompute> Kinds{Given};
  if (Given == Recompute::Auto)
    Kinds = {Recompute::None, Recompute::Cheap, Recompute::Full};
  Whole = attempt({Rows, Kinds.front()});
  if (!Whole)
    return std::nullopt;
  // Splitting and recomputing both only add to the estimated work.
  if (fits(Whole))
    return Outcome{*Whole, *Whole, Tried.size()};

  const Trial *Plain = findLargest(Whole->Chosen, 0, activationsPerRow(*Whole));
  if (Plain)
    avoidPadding(Plain->Chosen);
  for (Recompute Kind : llvm::drop_begin(Kinds))
    if (!Best || Whole->Costs.Seconds < (1 - Margin) * Best->Costs.Seconds)
      searchShares(Kind, Plain ? Plain->Chosen.MicroBatch : 0);
  if (Best)
    return Outcome{*Best, *Whole, Tried.size()};

  // These are the same whatever the budget, so the least of them would fit it.
  const Trial *Least = Whole;
  for (Recompute Kind : Kinds)
    for (const Trial *Each : {attempt({Rows, Kind}), attemptSmallest(Kind)})
      if (Each && Each->Costs.Memory.Peak < Least->Costs.Memory.Peak)
        Least = Each;
  return Outcome{Best ? *Best : *Least, *Whole, Tried.size()};
}

std::optional<Outcome> search(exec::SettingsOp Settings, Planner Plan) {
  return Search(Settings, Plan).run();
}

} // namespace ingot
