#include "compiler/driver/Budget.h"

#include "compiler/budget/Links.h"
#include "compiler/budget/Refusal.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/support/Wording.h"
#include "compiler/training/step/Assemble.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot {

char Refusal::ID;

llvm::Expected<Measures>
planAndMeasure(ModuleOp Module, const CompileOptions &Options,
               function_ref<void(StringRef)> AfterEach) {
  if (failed(runPipeline(Module, buildPipeline(Options, "plan-memory"),
                         /*Verify=*/!Options.From.empty(), AfterEach)))
    return makePipelineError(Options);
  return measure(Module, *Options.For, Options.enables("merge-launches"));
}

static std::string justify(const Outcome &Found, exec::SettingsOp Settings) {
  const Measures &Best = Found.Best.Costs, &Free = Found.Unconstrained.Costs;
  bool OfCard = Settings.getMemory().has_value();
  auto Size = [&](const Measures &Plan) {
    return formatBytes(OfCard ? Plan.Memory.Peak : Plan.Memory.Host);
  };
  std::string Budget =
      OfCard
          ? formatBytes(Settings.getMemoryAttr().getInt())
          : formatBytes(Settings.getHostMemoryAttr().getInt()) + " on the host";
  if (Found.Best.Chosen == Found.Unconstrained.Chosen)
    return llvm::formatv(
        "the budget of {0} changes nothing, since {1} take only {2}", Budget,
        describe(Found.Best.Chosen), Size(Best));
  int64_t Replicas = Settings.getReplicasAttr().getInt();
  return llvm::formatv(
      "{0}: of {1} plans tried, this is estimated the fastest that fits {2}. "
      "It takes {3} in place of {4}, and {5:F2} times as long",
      describe(Found.Best.Chosen), Found.Trials, Budget, Size(Best), Size(Free),
      estimateStep(Best, Replicas) / estimateStep(Free, Replicas));
}

OwningOpRef<ModuleOp> applyChoice(ModuleOp Module,
                                  const frontend::Snapshot &Source,
                                  const Choice &Chosen) {
  // A step is assembled for its split, and for a whole or a sharded update.
  Choice Given = Choice::of(exec::SettingsOp::of(Module));
  frontend::Snapshot Again = Source;
  Again.Definitions.push_back({"shard", wordFor(Chosen.Shard).str()});
  OwningOpRef<ModuleOp> Made =
      Chosen.MicroBatch == Given.MicroBatch && Chosen.Shard == Given.Shard
          ? Module.clone()
          : step::compileModel(*Module.getContext(), Again, llvm::nulls(),
                               Chosen.MicroBatch);
  if (Made) {
    auto Own = exec::SettingsOp::of(*Made);
    Own.setRecompute(Chosen.Recompute);
    Own.setRecomputed(APFloat(Chosen.Recomputed));
    Own.setOffload(Chosen.Offload);
  }
  return Made;
}

namespace {

/// Plans a model that has a budget, for one choice after another.
class Fitter {
public:
  Fitter(ModuleOp Module, const frontend::Snapshot &Source,
         const CompileOptions &Options)
      : Module(Module), Settings(exec::SettingsOp::of(Module)), Source(Source),
        Options(Options),
        Homes(listHomes(Settings, Options.For->traits().HasCard)) {}

  /// Nothing if a pass has failed.
  std::optional<Outcome> findBest();
  /// Whether anything fits, by the smallest plans alone. Workspaces stay lean.
  bool fitsAtAll();
  OwningOpRef<ModuleOp> realize(const Choice &Chosen) const;

private:
  std::optional<Measures> measure(const Choice &Chosen);

  ModuleOp Module;
  exec::SettingsOp Settings;
  const frontend::Snapshot &Source;
  const CompileOptions &Options;
  SmallVector<Choice> Homes;
  bool IsLean = false, IsBroken = false;
};

} // namespace

OwningOpRef<ModuleOp> Fitter::realize(const Choice &Chosen) const {
  OwningOpRef<ModuleOp> Made = applyChoice(Module, Source, Chosen);
  if (Made)
    exec::SettingsOp::of(*Made).setLeanWorkspace(IsLean);
  return Made;
}

std::optional<Measures> Fitter::measure(const Choice &Chosen) {
  OwningOpRef<ModuleOp> Made = IsBroken ? nullptr : realize(Chosen);
  if (!Made)
    return std::nullopt;
  std::optional<Measures> Costs =
      llvm::expectedToOptional(planAndMeasure(*Made, Options));
  IsBroken = !Costs;
  return Costs;
}

std::optional<Outcome> Fitter::findBest() {
  // In a small budget the advised workspace of a library would crowd out
  // activations. In a large one it shrinks only if nothing else fits.
  constexpr int64_t LeastRoomy = int64_t{2} << 30;
  IsLean = Settings.memoryLimit() < LeastRoomy;
  auto Measure = [&](const Choice &Chosen) { return measure(Chosen); };
  std::optional<Outcome> Found = ingot::search(Settings, Homes, Measure);
  if (Found && !fits(Found->Best.Costs.Memory, Settings) &&
      Found->Best.Costs.Memory.HasLibraryWorkspace && !IsLean && fitsAtAll())
    Found = ingot::search(Settings, Homes, Measure);
  return IsBroken ? std::nullopt : Found;
}

bool Fitter::fitsAtAll() {
  IsLean = true;
  int64_t Budget = Settings.memoryLimit();
  int64_t Trained = 0;
  for (auto Global : Module.getOps<nn::GlobalOp>())
    if (Global.getRole() == nn::Role::Parameter)
      Trained += cast<ShapedType>(Global.getType()).getNumElements() *
                 int64_t{sizeof(float)};
  auto Fits = [&](Choice Least) {
    if (Least.Shard != nn::Sharding::Full &&
        Least.Offload == nn::Offload::None && Trained > Budget)
      return false;
    if (Settings.getRecompute() == nn::Recompute::Auto)
      Least.Recompute = nn::Recompute::Full;
    // A split batch has less to keep, but also the sums of its gradients.
    Choice Split = Least;
    Split.MicroBatch = static_cast<int64_t>(Settings.getGrain());
    std::optional<Measures> Costs;
    if (Settings.getSplittable() && Split.MicroBatch < Least.MicroBatch)
      Costs = measure(Split);
    if (!Costs ||
        (!fits(Costs->Memory, Settings) &&
         Costs->Memory.Peak - Costs->Memory[Holding::Gradients] <= Budget))
      Costs = measure(Least);
    return Costs && fits(Costs->Memory, Settings);
  };
  return llvm::any_of(llvm::reverse(Homes), Fits);
}

/// Each further replica leaves less for one to hold, so it bisects.
std::optional<int64_t> findFewestReplicas(MLIRContext &Context,
                                          const frontend::Snapshot &Source,
                                          const CompileOptions &Options,
                                          int64_t Batch, int64_t Least) {
  std::vector<int64_t> Counts;
  for (int64_t Count = std::max<int64_t>(Least, 2);
       Count <= std::min(Batch, MostReplicas); ++Count)
    if (Batch % Count == 0)
      Counts.push_back(Count);
  auto Fails = [&](int64_t Count) {
    frontend::Snapshot Changed = Source;
    Changed.Definitions.push_back({"replicas", std::to_string(Count)});
    Changed.Definitions.push_back({"shard", "auto"});
    OwningOpRef<ModuleOp> Module =
        step::compileModel(Context, Changed, llvm::nulls());
    return !Module || !Fitter(*Module, Changed, Options).fitsAtAll();
  };
  auto Fewest = std::ranges::partition_point(Counts, Fails);
  return Fewest == Counts.end() ? std::nullopt : std::optional(*Fewest);
}

llvm::Expected<std::optional<PassRemark>>
fitToBudget(OwningOpRef<ModuleOp> &Module, const frontend::Snapshot &Source,
            const CompileOptions &Options, bool Advises) {
  auto Settings = exec::SettingsOp::of(*Module);
  if (!Settings || (!Settings.getMemory() && !Settings.getHostMemory()))
    return std::nullopt;
  Fitter Plans(*Module, Source, Options);
  std::optional<Outcome> Found = Plans.findBest();
  if (!Found)
    return makePipelineError(Options);

  if (const Trial &Least = Found->Best; !fits(Least.Costs.Memory, Settings)) {
    std::optional<int64_t> Fewest;
    if (Advises)
      Fewest = findFewestReplicas(
          *Module->getContext(), Source, Options,
          (*Module->getOps<exec::RecipeOp>().begin()).getBatchAttr().getInt(),
          Settings.getReplicasAttr().getInt() +
              (Settings.getShard() == nn::Sharding::Auto ? 1 : 0));
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    printRefusal(Settings, Least, Fewest, Out);
    return llvm::make_error<Refusal>(Text, Least.Costs.Memory.Peak);
  }
  PassRemark Why{"memory", justify(*Found, Settings), "",
                 lineOf(Settings.getLoc())};
  Module = Plans.realize(Found->Best.Chosen);
  return Why;
}

} // namespace ingot
