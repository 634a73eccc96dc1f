#include "compiler/inspect/explain/CardFit.h"

#include "compiler/driver/Budget.h"
#include "compiler/inspect/explain/Explanation.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/step/Assemble.h"

#include <numeric>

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
  std::optional<Remedy> attempt(Definitions Settings);
  std::optional<Remedy> attemptReplicas(Definitions Settings);
  frontend::Definition budget() const {
    return {"memory", llvm::formatv("{0} MiB", On.room() >> 20)};
  }

  const Card &On;
  const Explanation &Facts;
  const frontend::Snapshot &Source;
  const CompileOptions &Options;
  MLIRContext &Context;
  /// The least peak that a refusal has named.
  std::optional<int64_t> Least;
};
} // namespace

/// With the card's room as the budget.
std::optional<Remedy> Adviser::attempt(Definitions Settings) {
  Settings.push_back(budget());
  frontend::Snapshot Changed = Source;
  llvm::append_range(Changed.Definitions, Settings);
  OwningOpRef<ModuleOp> Module =
      step::compileModel(Context, Changed, llvm::nulls());
  if (!Module)
    return std::nullopt;
  if (llvm::Error Failure =
          fitToBudget(Module, Changed, Options, /*Advises=*/false)
              .takeError()) {
    llvm::consumeError(
        llvm::handleErrors(std::move(Failure), [&](const Refusal &Refused) {
          Least = std::min(Least.value_or(INT64_MAX), Refused.LeastBytes);
        }));
    return std::nullopt;
  }
  // A const of the user's own may have taken the name of a setting.
  std::optional<Measures> Step =
      llvm::expectedToOptional(planAndMeasure(*Module, Options));
  if (!Step || Step->Memory.Peak > On.room())
    return std::nullopt;
  int64_t Replicas = exec::SettingsOp::of(*Module).getReplicasAttr().getInt();
  for (frontend::Definition &Each : Settings)
    if (Each.Name == "shard")
      Each.Value = wordFor(Choice::of(exec::SettingsOp::of(*Module)).Shard);
  return Remedy{std::move(Settings), Step->Memory.Peak, Step->Memory.Host,
                estimateStep(*Step, Replicas, Facts.Speeds)};
}

/// With the fewest that need to offload no more.
std::optional<Remedy> Adviser::attemptReplicas(Definitions Settings) {
  frontend::Snapshot Changed = Source;
  llvm::append_range(Changed.Definitions, Settings);
  Changed.Definitions.push_back(budget());
  Changed.Definitions.push_back(
      {"offload", stringifyOffload(Facts.Chosen.Offload).str()});
  std::optional<int64_t> Fewest = findFewestReplicas(
      Context, Changed, Options, Facts.Batch, Facts.Replicas);
  // Failing that, the most may do with offloading, or show how near they come.
  int64_t Count = Fewest.value_or(std::gcd(Facts.Batch, MostReplicas));
  if (Count < std::max<int64_t>(Facts.Replicas, 2))
    return std::nullopt;
  if (Count != Facts.Replicas)
    Settings.push_back({"replicas", std::to_string(Count)});
  Settings.push_back({"shard", "auto"});
  return attempt(Settings);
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

  // Offloading is slow, so more cards or 16 bits are worth naming beside it.
  if (Offer(attempt({})) && Fit.Remedies.back().Host <= Facts.Step.Memory.Host)
    return;
  bool Narrows = !Narrow.empty() && Offer(attempt(Narrow));
  if (!Offer(attemptReplicas({})) && !Narrows && !Narrow.empty())
    Offer(attemptReplicas(Narrow));
  if (!Fit.Remedies.empty() || !Least)
    return;
  Fit.LeastBytes = Least;
  for (const Card &Other : llvm::reverse(listCards()))
    if (Other.room() >= *Least && Other.room() > On.room())
      Fit.Larger = Other;
}

CardFit judgeFit(const Card &On, const Explanation &Facts,
                 const frontend::Snapshot *Source,
                 const CompileOptions &Options, MLIRContext &Context) {
  int64_t Room = On.room();
  CardFit Fit{On, Room, Facts.Step.Memory.Peak <= Room};
  if (!Fit.Fits && Source)
    Adviser(On, Facts, *Source, Options, Context).advise(Fit);
  return Fit;
}

} // namespace ingot
