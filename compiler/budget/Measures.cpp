#include "compiler/budget/Measures.h"

#include "compiler/budget/Speed.h"

using namespace mlir;

namespace ingot {

/// Collectives take effect in a list's last run alone.
static void addList(Measures &Step, exec::CommandsOp List,
                    const WorkTable &Routines, const Machine &Target,
                    nn::Precision Products) {
  size_t Earlier = Step.Exchanges.size();
  auto Times = static_cast<double>(List.getTimes());
  double Once = 0;
  for (Operation &Op : *List.getBody()) {
    if (auto Launch = dyn_cast<exec::LaunchOp>(Op)) {
      const Work &Kernel = Routines.at(Launch.getKernel());
      Step.Flops += Times * Kernel.Flops;
      Step.Launches += List.getTimes();
      Once += estimateSeconds(Kernel, Target, Products);
    } else if (auto Start = dyn_cast<exec::StartOp>(Op)) {
      Step.Exchanges.push_back(
          {Start.getKind(),
           std::max(Start.getSource().getBytes(), Start.getTarget().getBytes()),
           Once});
    } else if (isa<exec::WaitOp>(Op)) {
      Step.Exchanges.push_back({std::nullopt, 0, Once});
    }
  }
  for (Exchange &Each : llvm::drop_begin(Step.Exchanges, Earlier))
    Each.Seconds += Step.Seconds + (Times - 1) * Once;
  Step.Seconds += Times * Once;
}

Measures measure(ModuleOp Module, const Machine &Target) {
  WorkTable Routines = countWork(Module);
  Measures Step;
  Step.Memory = measureFootprint(Module, Routines, Target);
  auto Settings = exec::SettingsOp::of(Module);
  // Local replicas divide the cores.
  Machine Share = Target;
  Share.Cores = std::max<uint64_t>(Target.Cores / Settings.getReplicas(), 1);
  for (auto List : Module.getOps<exec::CommandsOp>())
    if (List.getKind() == nn::EntryKind::Train)
      addList(Step, List, Routines, Share, Settings.getPrecision());
  return Step;
}

} // namespace ingot
