#include "compiler/inspect/explain/CardFit.h"

#include "compiler/driver/Budget.h"
#include "compiler/inspect/explain/Explanation.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/step/Assemble.h"

using namespace mlir;

namespace ingot {

using Definitions = std::vector<frontend::Definition>;

namespace {
/// Nothing is advised on a guess: each remedy is compiled as the user would.
class Adviser {
public:
  Adviser(const Card &On, const Explanation &Facts,
          const frontend::Snapshot &Source, const CompileOptions &Options,
          MLIRContext &Context)
      : On(On), Facts(Facts), Source(Source), Options(Options),
        Context(Context) {}

  void advise(CardFit &Fit);

private:
  std::optional<Remedy> attempt(Definitions Settings, int64_t Replicas);
  std::optional<Remedy> findFewestReplicas(const Definitions &Others);

  const Card &On;
  const Explanation &Facts;
  const frontend::Snapshot &Source;
  const CompileOptions &Options;
  MLIRContext &Context;
  /// The least peak that a refusal has named, and of how many replicas.
  std::optional<std::pair<int64_t, int64_t>> Least;
};
} // namespace

/// With the card's room as the budget.
std::optional<Remedy> Adviser::attempt(Definitions Settings, int64_t Replicas) {
  Settings.push_back(
      {"memory", llvm::formatv("{0} MiB", On.room(Replicas) >> 20)});
  frontend::Snapshot Changed = Source;
  llvm::append_range(Changed.Definitions, Settings);
  OwningOpRef<ModuleOp> Module =
      step::compileModel(Context, Changed, llvm::nulls());
  if (!Module)
    return std::nullopt;
  if (llvm::Error Failure = fitToBudget(Module, Changed, Options).takeError()) {
    llvm::consumeError(
        llvm::handleErrors(std::move(Failure), [&](const Refusal &Refused) {
          if (!Least || Refused.LeastBytes < Least->first)
            Least = {Refused.LeastBytes, Replicas};
        }));
    return std::nullopt;
  }
  // A const of the user's own may have taken the name of a setting.
  std::optional<Measures> Step =
      llvm::expectedToOptional(planAndMeasure(*Module, Options));
  if (!Step || Step->Memory.Peak > On.room(Replicas))
    return std::nullopt;
  return Remedy{std::move(Settings), Step->Memory.Peak, Step->Seconds};
}

/// Each further replica leaves less for one to hold, so it bisects.
std::optional<Remedy> Adviser::findFewestReplicas(const Definitions &Others) {
  std::vector<int64_t> Counts;
  for (int64_t Count =
           std::max<int64_t>(Facts.Replicas + (Facts.Shard ? 1 : 0), 2);
       Count <= std::min(Facts.Batch, ScalingCounts.back()); ++Count)
    if (Facts.Batch % Count == 0)
      Counts.push_back(Count);
  std::optional<Remedy> Fewest;
  auto Fails = [&](int64_t Count) {
    Definitions Settings = Others;
    if (Count != Facts.Replicas)
      Settings.push_back({"replicas", std::to_string(Count)});
    if (!Facts.Shard)
      Settings.push_back({"shard", "true"});
    std::optional<Remedy> Found = attempt(Settings, Count);
    if (Found)
      Fewest = Found;
    return !Found;
  };
  if (!Counts.empty() && !Fails(Counts.back()))
    (void)std::partition_point(Counts.begin(), Counts.end() - 1, Fails);
  return Fewest;
}

void Adviser::advise(CardFit &Fit) {
  auto Offer = [&](std::optional<Remedy> Found) {
    if (Found)
      Fit.Remedies.push_back(std::move(*Found));
    return Found.has_value();
  };
  Definitions Narrow;
  constexpr unsigned FirstWithBf16 = 80;
  if (Facts.Precision < nn::Precision::BF16)
    Narrow = {{"precision", On.Chip < FirstWithBf16 ? "f16" : "bf16"}};

  if (Offer(attempt({}, Facts.Replicas)))
    return;
  bool Narrows = !Narrow.empty() && Offer(attempt(Narrow, Facts.Replicas));
  if (Offer(findFewestReplicas({})) || Narrows ||
      (!Narrow.empty() && Offer(findFewestReplicas(Narrow))) || !Least)
    return;
  Fit.LeastBytes = Least->first;
  for (const Card &Other : llvm::reverse(listCards()))
    if (Other.room(Least->second) >= Least->first)
      Fit.Larger = Other;
}

CardFit judgeFit(const Card &On, const Explanation &Facts,
                 const frontend::Snapshot *Source,
                 const CompileOptions &Options, MLIRContext &Context) {
  int64_t Room = On.room(Facts.Replicas);
  CardFit Fit{On, Room, Facts.Step.Memory.Peak <= Room};
  if (!Fit.Fits && Source)
    Adviser(On, Facts, *Source, Options, Context).advise(Fit);
  return Fit;
}

} // namespace ingot
