/// \file
/// Turns the launches of each horizontal group into as few as its pointers
/// allow.

#include "compiler/analysis/Launches.h"
#include "compiler/planning/VerifyPlan.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Merges.h"
#include "compiler/targets/cuda/Passes.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using ingot::exec::LaunchOp;

namespace ingot {

#define GEN_PASS_DEF_MERGELAUNCHESPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("merge-launches");

namespace {

class Merger {
public:
  explicit Merger(ModuleOp Module) : Symbols(Module), B(Module.getContext()) {}

  void replace(const MergedLaunch &Whole);

private:
  exec::MergedOp findOrAdd(const MergedLaunch &Whole);

  SymbolTable Symbols;
  OpBuilder B;
  /// By their routines and pointers.
  DenseMap<std::pair<Attribute, Attribute>, exec::MergedOp> Kernels;
};

} // namespace

exec::MergedOp Merger::findOrAdd(const MergedLaunch &Whole) {
  SmallVector<Attribute> Routines, Pointers;
  int64_t Written = std::ssize(Whole.Reads);
  for (LaunchOp Part : Whole.Parts) {
    SmallVector<int64_t> Numbers;
    for (Attribute Slice : Part.getReads())
      Numbers.push_back(Whole.Reads.lookup(Slice));
    while (Numbers.size() < Part.getReads().size() + Part.getWrites().size())
      Numbers.push_back(Written++);
    Routines.push_back(Part.getKernelAttr());
    Pointers.push_back(B.getDenseI64ArrayAttr(Numbers));
  }
  std::pair Key(B.getArrayAttr(Routines), B.getArrayAttr(Pointers));
  exec::MergedOp &Kernel = Kernels[Key];
  if (!Kernel) {
    B.clearInsertionPoint();
    Kernel = exec::MergedOp::create(
        B, Whole.Parts.front()->getLoc(),
        "merged_" + std::to_string(Kernels.size() - 1), Key.first, Key.second);
    Symbols.insert(Kernel);
  }
  return Kernel;
}

void Merger::replace(const MergedLaunch &Whole) {
  StringRef Kernel = findOrAdd(Whole).getSymName();
  auto Places = llvm::map_to_vector(
      Whole.Parts, [](LaunchOp Part) { return Part.getLoc(); });
  for (LaunchOp Part : Whole.Parts)
    Remark.passed(Part.getLoc(), "{0} runs as a part of {1}", Part.getKernel(),
                  Kernel);
  B.setInsertionPoint(Whole.Parts.front());
  auto Launch = LaunchOp::create(
      B, B.getFusedLoc(Places), Kernel,
      B.getArrayAttr(llvm::to_vector(llvm::make_first_range(Whole.Reads))),
      B.getArrayAttr(Whole.Writes), B.getArrayAttr(Whole.Updates));
  for (StringRef Name : {exec::FlopsAttribute, exec::BytesAttribute}) {
    std::optional<int64_t> Total;
    for (LaunchOp Part : Whole.Parts)
      if (auto Count = Part->getAttrOfType<IntegerAttr>(Name))
        Total = Total.value_or(0) + Count.getInt();
    if (Total)
      Launch->setAttr(Name, B.getI64IntegerAttr(*Total));
  }
  for (LaunchOp Part : Whole.Parts)
    Part.erase();
}

namespace {
struct MergeLaunches : impl::MergeLaunchesPassBase<MergeLaunches> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<LaunchOp> Firsts;
    for (LaunchOp Launch : listLaunches(getOperation()))
      if (!nn::runsWithPrevious(Launch) &&
          nn::runsWithPrevious(Launch->getNextNode()))
        Firsts.push_back(Launch);
    Merger Kernels(getOperation());
    for (LaunchOp First : Firsts)
      for (const MergedLaunch &Whole : divideGroup(First, MostPointers))
        if (Whole.Parts.size() > 1)
          Kernels.replace(Whole);
    // No launch may write what it reads, so this proves the parts independent.
    if (failed(verifyPlan(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace ingot
