#include "compiler/budget/Measures.h"

#include "compiler/analysis/Cohorts.h"
#include "compiler/analysis/Merges.h"
#include "compiler/budget/Speed.h"

using namespace mlir;

namespace ingot {

/// The work of each launch that the device makes on reaching \p Launch.
static SmallVector<Work> findLaunched(exec::LaunchOp Launch,
                                      const WorkTable &Routines, bool Merges) {
  if (!Merges || !Launch->hasAttr(CohortAttribute))
    return {Routines.at(Launch.getKernel())};
  SmallVector<Work> Launched;
  if (continuesCohort(Launch))
    return Launched;
  for (const MergedLaunch &Whole : divideCohort(Launch)) {
    Work &Total = Launched.emplace_back();
    for (exec::LaunchOp Part : Whole.Parts) {
      const Work &Own = Routines.at(Part.getKernel());
      Total.Routine = Own.Routine;
      Total.Flops += Own.Flops;
      Total.Instructions += Own.Instructions;
      Total.Bytes += Own.Bytes;
    }
  }
  return Launched;
}

/// Collectives take effect in a list's last run alone.
static void addList(Measures &Step, exec::CommandsOp List,
                    const WorkTable &Routines, const Machine &Target,
                    nn::Precision Products) {
  size_t Earlier = Step.Exchanges.size();
  auto Times = static_cast<double>(List.getTimes());
  double Once = 0;
  for (Operation &Op : *List.getBody()) {
    if (auto Launch = dyn_cast<exec::LaunchOp>(Op)) {
      for (const Work &Kernel : findLaunched(Launch, Routines, Target.Merges)) {
        Step.Flops += Times * Kernel.Flops;
        Step.Bytes += Times * Kernel.Bytes;
        Step.Launches += List.getTimes() * Kernel.Launches;
        Once += estimateSeconds(Kernel, Target, Products);
      }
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
