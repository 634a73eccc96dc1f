#include "compiler/budget/Measures.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace ingot {

using KernelTable =
    llvm::MapVector<std::pair<Operation *, int64_t>, KernelCost>;

static StringRef nameKind(nn::RoutineOp Routine) {
  if (Routine.getSkeleton() != nn::Skeleton::Library)
    return nn::stringifySkeleton(Routine.getSkeleton());
  return Routine.getOps<nn::GemmOp>().empty() ? "convolution" : "matmul";
}

/// Collectives take effect in a list's last run alone.
static void addList(Measures &Step, KernelTable &Kernels, exec::CommandsOp List,
                    const WorkTable &Routines, const Target &For, bool Merges) {
  auto Settings = exec::SettingsOp::of(List.getParentOp());
  size_t Earlier = Step.Exchanges.size();
  auto Times = static_cast<double>(List.getTimes());
  double Once = 0;
  for (Operation &Op : *List.getBody()) {
    if (auto Launch = dyn_cast<exec::LaunchOp>(Op)) {
      for (const Work &Kernel :
           Merges ? For.findLaunched(Launch, Routines)
                  : SmallVector<Work>{Routines.at(Launch.getKernel())}) {
        Step.Flops += Times * Kernel.Flops;
        Step.Bytes += Times * Kernel.Bytes;
        Step.Launches += List.getTimes() * Kernel.Launches;
        Target::Estimate Estimate = For.estimate(Kernel, Settings);
        Once += Estimate.Seconds;
        Kernels
            .try_emplace({Kernel.Routine, std::llround(Kernel.Bytes)},
                         KernelCost{nameKind(Kernel.Routine), Launch.getLoc(),
                                    Kernel.Flops, Kernel.Bytes, Estimate})
            .first->second.Runs += List.getTimes();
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

Measures measure(ModuleOp Module, const Target &For, bool Merges) {
  WorkTable Routines = countWork(Module);
  Measures Step;
  KernelTable Kernels;
  Step.Memory = measureFootprint(Module, Routines, For);
  for (auto List : Module.getOps<exec::CommandsOp>())
    if (List.getKind() == nn::EntryKind::Train)
      addList(Step, Kernels, List, Routines, For, Merges);
  llvm::append_range(Step.Kernels, llvm::make_second_range(Kernels));
  std::ranges::sort(Step.Kernels, std::greater(), &KernelCost::seconds);
  return Step;
}

} // namespace ingot
