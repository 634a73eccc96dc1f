#include "compiler/targets/cuda/Merges.h"

using namespace mlir;
using ingot::exec::LaunchOp;

namespace ingot {

/// The pointers that \p Whole would have with \p Launch too.
static size_t countWith(const MergedLaunch &Whole, LaunchOp Launch) {
  return Whole.Reads.size() + Whole.Writes.size() + Launch.getWrites().size() +
         llvm::count_if(Launch.getReads(), [&](Attribute Slice) {
           return !Whole.Reads.contains(Slice);
         });
}

static void add(MergedLaunch &Whole, LaunchOp Launch) {
  Whole.Parts.push_back(Launch);
  for (Attribute Slice : Launch.getReads())
    Whole.Reads.try_emplace(Slice, std::ssize(Whole.Reads));
  llvm::append_range(Whole.Writes, Launch.getWrites());
  llvm::append_range(Whole.Updates, Launch.getUpdates());
}

/// The runs of one routine stay together, so that few kernels hold its code.
SmallVector<MergedLaunch, 1> divideGroup(LaunchOp First,
                                         unsigned MostPointers) {
  llvm::MapVector<Attribute, SmallVector<LaunchOp>> ByRoutine;
  for (Operation *Op = First; Op == First || nn::runsWithPrevious(Op);
       Op = Op->getNextNode()) {
    auto Launch = cast<LaunchOp>(Op);
    ByRoutine[Launch.getKernelAttr()].push_back(Launch);
  }
  SmallVector<MergedLaunch, 1> Divided;
  for (ArrayRef<LaunchOp> Runs : llvm::make_second_range(ByRoutine))
    for (LaunchOp Launch : Runs) {
      if (Divided.empty() || countWith(Divided.back(), Launch) > MostPointers)
        Divided.emplace_back();
      add(Divided.back(), Launch);
    }
  return Divided;
}

} // namespace ingot
