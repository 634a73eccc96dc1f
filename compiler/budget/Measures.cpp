#include "compiler/budget/Measures.h"

#include "compiler/analysis/Launches.h"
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

static void addList(Measures &Step, KernelTable &Kernels, exec::CommandsOp List,
                    const WorkTable &Routines, const Target &For, bool Merges) {
  auto Settings = exec::SettingsOp::of(List.getParentOp());
  DenseMap<Operation *, size_t> Started;
  List.walk([&](Operation *Op) {
    int64_t Runs = countRuns(Op);
    auto Times = static_cast<double>(Runs);
    if (auto Launch = dyn_cast<exec::LaunchOp>(Op)) {
      for (const Work &Kernel :
           Merges ? For.findLaunched(Launch, Routines)
                  : SmallVector<Work>{Routines.at(Launch.getKernel())}) {
        Step.Flops += Times * Kernel.Flops;
        Step.Bytes += Times * Kernel.Bytes;
        Step.Launches += Runs * Kernel.Launches;
        Target::Estimate Estimate = For.estimate(Kernel, Settings);
        Step.Seconds += Times * Estimate.Seconds;
        Kernels
            .try_emplace({Kernel.Routine, std::llround(Kernel.Bytes)},
                         KernelCost{nameKind(Kernel.Routine), Launch.getLoc(),
                                    Kernel.Flops, Kernel.Bytes, Estimate})
            .first->second.Runs += Runs;
      }
    } else if (auto Start = dyn_cast<exec::StartOp>(Op)) {
      Started[Op] = Step.Exchanges.size();
      Step.Exchanges.push_back({Start.getKind(),
                                Runs * std::max(Start.getSource().getBytes(),
                                                Start.getTarget().getBytes()),
                                Step.Seconds});
    } else if (auto Wait = dyn_cast<exec::WaitOp>(Op)) {
      Step.Exchanges.push_back({std::nullopt, 0, Step.Seconds,
                                Started.at(Wait.getToken().getDefiningOp())});
    }
  });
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
