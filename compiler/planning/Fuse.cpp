/// \file
/// Replaces the ops of each entry with the fusions that the analysis finds.

#include "compiler/analysis/FusionGroups.h"
#include "compiler/planning/Fusions.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/IRMapping.h"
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
  return isa<Inlinable, Anchor, ReadOp, DataOp, ExchangeOp, FenceOp>(Op);
}

/// A kernel is known by its anchor or else by its first root.
static Location locate(const FusionGroup &Group) {
  const auto *Main = llvm::find_if(Group.Members, llvm::IsaPred<Anchor>);
  return (Main == Group.Members.end() ? Group.Members.front() : *Main)
      ->getLoc();
}

/// A library cannot take a copy in, but can put its result anywhere.
static bool isOwnLibraryResult(Value V) {
  auto Kernel = V.getDefiningOp<Anchor>();
  return Kernel && Kernel.getSkeleton() == Skeleton::Library && V.hasOneUse();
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
static void explain(const FusionObstacle &Apart) {
  auto [Reader, Stored, Reason] = Apart;
  if (!Reason || countOf(Stored) == 1)
    return;
  FileLineColLoc Source = placeOf(Stored.getLoc());
  Remark.missed(Reader->getLoc(),
                "{0}: this `{1}` does not join the kernel that computes its "
                "{2}{3}, since {4}",
                nameOf(phaseOf(Reader->getLoc())),
                Reader->getName().stripDialect(), formatType(Stored.getType()),
                Source ? llvm::formatv(" on line {0}", Source.getLine()).str()
                       : "",
                Reason);
}

static void fuse(Block &Entry, bool Enable) {
  llvm::for_each(Entry.getOps<ConcatOp>(), nestPieces);
  // A copy joins the kernel that computes its operand wherever it can, and then
  // costs nothing. Where it cannot, it is needed.
  OpBuilder B(Entry.getParentOp());
  auto Writes = llvm::to_vector(Entry.getOps<WriteOp>());
  for (WriteOp Write : Writes) {
    if (isOwnLibraryResult(Write.getValue()))
      continue;
    B.setInsertionPointAfterValue(Write.getValue());
    Write.getValueMutable().assign(
        CopyOp::create(B, Write.getLoc(), Write.getValue()));
  }

  std::vector<FusionGroup> Groups = findFusionGroups(
      Entry, Enable,
      Remarks::areHeard(B.getContext()) && isInStep(Entry.getParentOp()));
  std::vector<SmallVector<Operation *>> Bodies;
  for (const FusionGroup &Group : Groups) {
    explain(Group.Apart);
    Bodies.emplace_back(inBlockOrder(Group.Ops.getArrayRef()));
  }

  IRMapping Fused;
  auto UseFused = [&](Operation *User) {
    for (OpOperand &Use : User->getOpOperands())
      Use.set(Fused.lookupOrDefault(Use.get()));
  };
  B.setInsertionPointToEnd(&Entry);
  for (auto [Group, Body] : llvm::zip(Groups, Bodies)) {
    FusionOp Fusion =
        buildFusion(B, locate(Group), Group.Kind, Body, Group.Outputs);
    UseFused(Fusion);
    Fused.map(Group.Outputs, Fusion.getResults());
  }
  for (WriteOp Write : Writes) {
    UseFused(Write);
    Write->moveBefore(&Entry, Entry.end());
  }
  for (FenceOp Fence : llvm::make_early_inc_range(Entry.getOps<FenceOp>()))
    Fence.erase();
  eraseDeadOps(Entry.getParentOp());
}

namespace {
struct Fuse : impl::FusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    int64_t Ops = countComputing(getOperation());
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      Block &Body = *Entry.getBody();
      for (BackwardStartOp Mark :
           llvm::make_early_inc_range(Entry.getOps<BackwardStartOp>()))
        Mark.erase();
      eraseDeadOps(Entry);
      if (auto Op = llvm::find_if_not(Body, isReady); Op != Body.end()) {
        Op->emitOpError("cannot be fused: run autodiff, decompose and "
                        "split-reductions first");
        return signalPassFailure();
      }
      fuse(Body, Enable);
    }
    int64_t Kernels = countInStep<FusionOp>(getOperation());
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
