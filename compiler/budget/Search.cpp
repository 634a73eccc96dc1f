/// \file
/// Every plan is measured with the real passes, which for a large model take a
/// second or so. The search therefore guesses from lines through the plans that
/// it has seen, and passes over the tiers that cannot beat the best so far.

#include "compiler/budget/Search.h"

#include "compiler/budget/Links.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace ingot::nn;

namespace ingot {

/// A plan must be estimated this much faster to displace a simpler one.
static constexpr double Margin = 0.02;
static constexpr std::array Shares{0.25, 0.5, 0.75, 1.0};

Choice Choice::of(exec::SettingsOp Settings) {
  return {static_cast<int64_t>(Settings.getMicroBatch()),
          std::max(Settings.getRecompute(), Recompute::None),
          Settings.getRecomputed().convertToDouble(),
          std::max(Settings.getShard(), Sharding::None),
          std::max(Settings.getOffload(), Offload::None)};
}

llvm::StringRef wordFor(Sharding Shard) {
  if (Shard == Sharding::Full)
    return "full";
  return Shard == Sharding::Optimizer ? "true" : "false";
}

std::string describe(const Choice &Chosen) {
  std::string Text;
  if (Chosen.Shard != Sharding::None)
    Text += llvm::formatv("shard = {0}, ", wordFor(Chosen.Shard));
  if (Chosen.Offload != Offload::None)
    Text += llvm::formatv("offload = {0}, ", stringifyOffload(Chosen.Offload));
  Text +=
      llvm::formatv("micro_batch = {0} and recompute = {1}", Chosen.MicroBatch,
                    stringifyRecompute(Chosen.Recompute));
  if (Chosen.Recomputed < 1)
    Text += llvm::formatv(" for the first {0:P0} of the forward pass",
                          Chosen.Recomputed);
  return Text;
}

bool fits(const Footprint &Memory, exec::SettingsOp Settings) {
  return Memory.Peak <= Settings.memoryLimit() &&
         Memory.Host <= Settings.hostLimit();
}

llvm::SmallVector<Choice> listHomes(exec::SettingsOp Settings, bool HasCard) {
  llvm::SmallVector<Choice> Homes{Choice::of(Settings)};
  if (Settings.getShard() == Sharding::Auto && Settings.getReplicas() > 1)
    for (Sharding Next : {Sharding::Optimizer, Sharding::Full})
      Homes.emplace_back(Choice(Homes.back())).Shard = Next;
  if (Settings.getOffload() == Offload::Auto && HasCard)
    for (Offload Next : {Offload::Optimizer, Offload::Parameters})
      Homes.emplace_back(Choice(Homes.back())).Offload = Next;
  return Homes;
}

namespace {

/// Over the micro-batch and the recomputation.
class Search {
public:
  Search(exec::SettingsOp Settings, const Choice &Home, Planner Plan);
  /// Unless it \p IsLast, it gives up at once if the state alone is too large.
  std::optional<Outcome> run(bool IsLast);

private:
  const Trial *attempt(Choice Chosen);
  const Trial *attemptSmallest(Recompute Kind);
  const Trial *findLargest(Choice Tier, int64_t Above, double PerRow);
  void avoidPadding(Choice Largest);
  void searchShares(Recompute Kind, int64_t Above);
  double timeOf(const Trial &Tried) const;

  bool fits(const Trial *Tried) const {
    return Tried && ingot::fits(Tried->Costs.Memory, Settings);
  }
  double activationsPerRow(const Trial &Tried) const {
    return static_cast<double>(Tried.Costs.Memory[Holding::Activations]) /
           static_cast<double>(Tried.Chosen.MicroBatch);
  }

  exec::SettingsOp Settings;
  Choice Home;
  Planner Plan;
  int64_t Budget, Rows, Replicas;
  Recompute Given;
  /// The micro-batches below Rows that are worth trying, ascending.
  std::vector<int64_t> Sizes;
  std::map<Choice, std::optional<Trial>> Tried;
  const Trial *Whole = nullptr, *Best = nullptr;
};

} // namespace

Search::Search(exec::SettingsOp Settings, const Choice &Home, Planner Plan)
    : Settings(Settings), Home(Home), Plan(Plan),
      Budget(Settings.memoryLimit()),
      Rows(static_cast<int64_t>(Settings.getMicroBatch())),
      Replicas(Settings.getReplicasAttr().getInt()),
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

/// Where weights are fetched, each micro-batch fetches them anew. What the
/// whole batch sends, all plans of a home do, so that would only blur their
/// differences.
double Search::timeOf(const Trial &Tried) const {
  auto Busy = [&](const Trial &Of) {
    return estimateTraffic(Of.Costs, Replicas, {}).busiest();
  };
  return Tried.Costs.Seconds + std::max(Busy(Tried) - Busy(*Whole), 0.0);
}

/// Null if the model does not allow it.
const Trial *Search::attempt(Choice Chosen) {
  Chosen.Shard = Home.Shard;
  Chosen.Offload = Home.Offload;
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
      (!Best || timeOf(*Result) < (1 - Margin) * timeOf(*Best)))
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
    double AtBest = std::lerp(timeOf(*Whole), timeOf(*All), Share);
    if (Best && AtBest >= (1 - Margin) * timeOf(*Best))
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

std::optional<Outcome> Search::run(bool IsLast) {
  llvm::SmallVector<Recompute> Kinds{Given};
  if (Given == Recompute::Auto)
    Kinds = {Recompute::None, Recompute::Cheap, Recompute::Full};
  Whole = attempt({Rows, Kinds.front()});
  if (!Whole)
    return std::nullopt;
  const Footprint &Memory = Whole->Costs.Memory;
  int64_t State = Memory[Holding::Parameters] +
                  Memory[Holding::OptimizerState] + Memory[Holding::Gradients];
  // Splitting and recomputing only add to the estimated work, and make room
  // only for activations.
  if (Memory.Peak <= Budget || (!IsLast && State > Budget))
    return Outcome{*Whole, *Whole, Tried.size()};

  const Trial *Plain = findLargest(Whole->Chosen, 0, activationsPerRow(*Whole));
  if (Plain)
    avoidPadding(Plain->Chosen);
  for (Recompute Kind : llvm::drop_begin(Kinds))
    if (!Best || timeOf(*Whole) < (1 - Margin) * timeOf(*Best))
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

/// Homes differ in how much of their traffic hides, so here that counts too.
static bool displaces(const Measures &Later, const Measures &Earlier,
                      exec::SettingsOp Settings) {
  bool Fits = fits(Later.Memory, Settings);
  if (Fits != fits(Earlier.Memory, Settings))
    return Fits;
  if (!Fits)
    return Later.Memory.Peak < Earlier.Memory.Peak;
  int64_t Replicas = Settings.getReplicasAttr().getInt();
  return estimateStep(Later, Replicas) <
         (1 - Margin) * estimateStep(Earlier, Replicas);
}

std::optional<Outcome> search(exec::SettingsOp Settings,
                              llvm::ArrayRef<Choice> Homes, Planner Plan) {
  std::optional<Outcome> Found;
  for (const Choice &Home : Homes) {
    // Offloading is the last resort, and only takes more of the host.
    if (Found && Home.Offload != Found->Best.Chosen.Offload &&
        Found->Best.Costs.Memory.Peak <= Settings.memoryLimit())
      break;
    std::optional<Outcome> Own =
        Search(Settings, Home, Plan).run(&Home == &Homes.back());
    if (!Own)
      return std::nullopt;
    if (!Found)
      Found = Outcome{Own->Best, Own->Unconstrained, 0};
    Found->Trials += Own->Trials;
    if (displaces(Own->Best.Costs, Found->Best.Costs, Settings))
      Found->Best = Own->Best;
    // A further home pays only by sparing a split or a recomputation.
    if (fits(Own->Unconstrained.Costs.Memory, Settings))
      break;
  }
  return Found;
}

} // namespace ingot
