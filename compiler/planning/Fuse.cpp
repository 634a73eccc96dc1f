/// \file
/// Replaces the ops of each entry with the fusions that the analysis finds.

#include "compiler/analysis/FusionGroups.h"
#include "compiler/planning/Fusions.h"
#include "compiler/planning/Passes.h"
#include "compiler/planning/Storage.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Cuda.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_FUSEPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("fuse");

/// Whether the passes that fusion relies on have dealt with \p Op.
static bool isReady(Operation &Op) {
  if (auto Reduce = dyn_cast<ReduceOp>(Op)) {
    std::optional<ReductionSpace> Space = Reduce.getSpace();
    return Space && Space->Reduced > 1 && bytesOf(elementOf(Reduce)) >= 4;
  }
  if (auto Write = dyn_cast<WriteOp>(Op))
    return !Write.getGuard();
  return isa<Inlinable, Anchor, ReadOp, DataOp, FenceOp>(Op) || isCommand(&Op);
}

/// A kernel is known by its anchor or else by its first root.
static Location locate(const FusionGroup &Group) {
  const auto *Main = llvm::find_if(Group.Members, llvm::IsaPred<Anchor>);
  return (Main == Group.Members.end() ? Group.Members.front() : *Main)
      ->getLoc();
}

/// concat(a, b, c, d) -> concat(concat(a, b), concat(c, d)), until no one op
/// needs more pointers than a kernel may take.
static void nestPieces(ConcatOp Concat) {
  constexpr size_t MostPieces = abi::MostPointers / 2;
  while (Concat.getInputs().size() >= abi::MostPointers) {
    nn::Builder B(Concat.getLoc(), Concat.getOperation());
    SmallVector<Value> Pieces(Concat.getInputs()), Runs;
    for (size_t First = 0; First < Pieces.size(); First += MostPieces)
      Runs.push_back(
          B.concat(ArrayRef(Pieces).drop_front(First).take_front(MostPieces),
                   Concat.getAxis()));
    Concat.getInputsMutable().assign(Runs);
  }
}

/// Reads the original ops, so it precedes their removal.
static void explain(const FusionGroup &Group) {
  auto [Stored, Reason] = Group.Apart;
  if (!Reason || countOf(Stored) == 1)
    return;
  Location Loc = locate(Group);
  FileLineColLoc Source = placeOf(Stored.getLoc());
  Remark.missed(Loc,
                "{0}: this {1} kernel does not join the one that computes its "
                "{2}{3}, since {4}",
                nameOf(phaseOf(Loc)), stringifySkeleton(Group.Kind),
                formatType(Stored.getType()),
                Source ? llvm::formatv(" on line {0}", Source.getLine()).str()
                       : "",
                Reason);
}

/// Returns how many kernels there are.
static int64_t fuse(Block &Entry, FusionOptions Options) {
  llvm::for_each(llvm::to_vector(Entry.getOps<ConcatOp>()), nestPieces);
  OpBuilder B(Entry.getParentOp());
  std::vector<FusionGroup> Groups = findFusionGroups(Entry, Options);
  std::vector<SmallVector<Operation *>> Bodies;
  for (const FusionGroup &Group : Groups) {
    explain(Group);
    Bodies.emplace_back(inBlockOrder(Group.Ops.getArrayRef()));
  }
  for (FenceOp Fence : llvm::make_early_inc_range(Entry.getOps<FenceOp>()))
    Fence.erase();

  // From the last, so that an op can go as soon as its first kernel is made.
  B.setInsertionPointToEnd(&Entry);
  for (auto [Group, Body] : llvm::reverse(llvm::zip(Groups, Bodies))) {
    if (Operation *Only = Body.front(); isCommand(Only)) {
      Only->moveBefore(&Entry, B.getInsertionPoint());
      B.setInsertionPoint(Only);
      continue;
    }
    FusionOp Fusion =
        buildFusion(B, locate(Group), Group.Kind, Body, Group.Outputs);
    B.setInsertionPoint(Fusion);
    for (auto [Old, New] : llvm::zip(Group.Outputs, Fusion.getResults()))
      Old.replaceAllUsesWith(New);
    for (Operation *Op : llvm::reverse(Body))
      if (Op->use_empty())
        Op->erase();
  }
  for (WriteOp Write : llvm::to_vector(Entry.getOps<WriteOp>()))
    Write->moveBefore(&Entry, Entry.end());
  return llvm::range_size(Entry.getOps<FusionOp>());
}

namespace {
struct Fuse : impl::FusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](BackwardStartOp Start) { Start.erase(); });
    eraseDeadOps(getOperation());
    int64_t Ops = countComputing(getOperation()), Kernels = 0;
    for (Block *Graph : listGraphs(getOperation()))
      if (auto Op = llvm::find_if_not(*Graph, isReady); Op != Graph->end()) {
        Op->emitOpError("cannot be fused: run autodiff, decompose and "
                        "split-reductions first");
        return signalPassFailure();
      }
    giveStorage(getOperation());
    for (Block *Graph : listGraphs(getOperation())) {
      bool InStep = isInStep(Graph->getParentOp());
      int64_t Made = fuse(
          *Graph, {Enable, Bands, InStep && Remarks::areHeard(&getContext())});
      Kernels += InStep ? Made : 0;
    }
    Remark.decided(
        getOperation(), "{0} ops run as {1}{2}", Ops,
        formatNoun(Kernels, "kernel", "kernels"),
        Enable ? ", since ops whose loops agree can pass values in registers"
               : "");
    Remark.count(getOperation(), "kernels", Kernels);
  }
};
} // namespace

} // namespace ingot
