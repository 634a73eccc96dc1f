#include "compiler/driver/Budget.h"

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

static std::string justify(const Outcome &Found, int64_t Budget) {
  const Measures &Best = Found.Best.Costs, &Free = Found.Unconstrained.Costs;
  if (Found.Best.Chosen == Found.Unconstrained.Chosen)
    return llvm::formatv("the budget of {0} changes nothing, since {1} take "
                         "only {2}",
                         formatBytes(Budget), describe(Found.Best.Chosen),
                         formatBytes(Best.Memory.Peak));
  return llvm::formatv("{0}: of {1} plans tried, this is estimated the fastest "
                       "that fits {2}. It "
                       "takes {3} in place of {4}, and {5:F2} times as long",
                       describe(Found.Best.Chosen), Found.Trials,
                       formatBytes(Budget), formatBytes(Best.Memory.Peak),
                       formatBytes(Free.Memory.Peak),
                       Best.Seconds / Free.Seconds);
}

llvm::Expected<std::optional<PassRemark>>
fitToBudget(OwningOpRef<ModuleOp> &Module, const frontend::Snapshot &Source,
            const CompileOptions &Options) {
  auto Settings = exec::SettingsOp::of(*Module);
  if (!Settings || !Settings.getMemory())
    return std::nullopt;

  // In a small budget the advised workspace of a library would crowd out
  // activations. In a large one it shrinks only if nothing else fits.
  constexpr int64_t LeastRoomy = int64_t{2} << 30;
  int64_t Budget = Settings.getMemoryAttr().getInt();
  bool IsLean = Budget < LeastRoomy;
  frontend::Snapshot Again = Source;
  auto Realize = [&](const Choice &Chosen) {
    OwningOpRef<ModuleOp> Made =
        std::cmp_equal(Chosen.MicroBatch, Settings.getMicroBatch())
            ? Module->clone()
            : step::compileModel(*Module->getContext(), Again, llvm::nulls(),
                                 Chosen.MicroBatch);
    if (Made) {
      auto Own = exec::SettingsOp::of(*Made);
      Own.setRecompute(Chosen.Recompute);
      Own.setRecomputed(APFloat(Chosen.Recomputed));
      Own.setLeanWorkspace(IsLean);
    }
    return Made;
  };
  bool Broken = false;
  auto Measure = [&](const Choice &Chosen) -> std::optional<Measures> {
    OwningOpRef<ModuleOp> Made = Broken ? nullptr : Realize(Chosen);
    if (!Made)
      return std::nullopt;
    std::optional<Measures> Costs =
        llvm::expectedToOptional(planAndMeasure(*Made, Options));
    Broken = !Costs;
    return Costs;
  };
  std::optional<Outcome> Found = search(Settings, Measure);
  if (Found && Found->Best.Costs.Memory.Peak > Budget &&
      Found->Best.Costs.Memory.HasLibraryWorkspace &&
      !std::exchange(IsLean, true))
    Found = search(Settings, Measure);
  if (Broken || !Found)
    return makePipelineError(Options);

  if (Found->Best.Costs.Memory.Peak > Budget) {
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    printRefusal(Settings, Found->Best, Out);
    return llvm::make_error<Refusal>(Text, Found->Best.Costs.Memory.Peak);
  }
  PassRemark Why{"memory", justify(*Found, Budget), "",
                 lineOf(Settings.getLoc())};
  Module = Realize(Found->Best.Chosen);
  return Why;
}

} // namespace ingot
