#include "compiler/driver/Budget.h"

#include "compiler/budget/Refusal.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/support/Wording.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

using namespace mlir;

namespace ingot {

char Refusal::ID;

Machine describeMachine(const CompileOptions &Options) {
  return {Options.Chips.empty() ? 0 : *llvm::max_element(Options.Chips),
          llvm::hardware_concurrency().compute_thread_count(),
          chooseProcessor(Options).VectorBits,
          !Options.Probes &&
              !llvm::is_contained(Options.Disabled, "merge-launches")};
}

LogicalResult planMemory(ModuleOp Module, const CompileOptions &Options,
                         function_ref<void(StringRef)> AfterEach) {
  return runPipeline(Module, buildPipeline(Options, "plan-memory"),
                     /*Verify=*/false, AfterEach);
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

llvm::Expected<std::optional<Decision>>
fitToBudget(OwningOpRef<ModuleOp> &Module, const CompileOptions &Options,
            Elaborate Again) {
  auto Settings = exec::SettingsOp::of(*Module);
  if (!Settings || !Settings.getMemory())
    return std::nullopt;

  // In a small budget the advised workspace of a GPU's library would crowd out
  // activations. In a large one it shrinks only if nothing else fits.
  constexpr int64_t LeastRoomy = int64_t{2} << 30;
  int64_t Budget = Settings.getMemoryAttr().getInt();
  bool IsLean = !Options.Chips.empty() && Budget < LeastRoomy;
  auto Realize = [&](const Choice &Chosen) {
    OwningOpRef<ModuleOp> Made =
        std::cmp_equal(Chosen.MicroBatch, Settings.getMicroBatch())
            ? Module->clone()
            : Again(Chosen.MicroBatch);
    if (Made) {
      auto Own = exec::SettingsOp::of(*Made);
      Own.setRecompute(Chosen.Recompute);
      Own.setRecomputed(APFloat(Chosen.Recomputed));
      Own.setLeanWorkspace(IsLean);
    }
    return Made;
  };
  Machine Target = describeMachine(Options);
  bool Broken = false;
  auto Measure = [&](const Choice &Chosen) -> std::optional<Measures> {
    OwningOpRef<ModuleOp> Made = Broken ? nullptr : Realize(Chosen);
    if (!Made)
      return std::nullopt;
    Broken = failed(planMemory(*Made, Options));
    return Broken ? std::nullopt : std::optional(measure(*Made, Target));
  };
  std::optional<Outcome> Found = search(Settings, Measure);
  if (Found && Found->Best.Costs.Memory.Peak > Budget && Target.Chip &&
      !std::exchange(IsLean, true))
    Found = search(Settings, Measure);
  if (Broken || !Found)
    return makeInternalError();

  if (Found->Best.Costs.Memory.Peak > Budget) {
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    printRefusal(Settings, Found->Best, Out);
    return llvm::make_error<Refusal>(Text);
  }
  Decision Why{"memory", justify(*Found, Budget), "",
               lineOf(Settings.getLoc())};
  OwningOpRef<ModuleOp> Fitted = Realize(Found->Best.Chosen);
  if (!Fitted)
    return llvm::createStringError("the model changed while it was compiled");
  Module = std::move(Fitted);
  return Why;
}

} // namespace ingot
