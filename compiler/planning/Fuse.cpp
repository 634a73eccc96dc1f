/// \file
/// Replaces the ops of each entry with the fusions that the analysis finds.

#include "compiler/analysis/FusionGroups.h"
#include "compiler/planning/Fusions.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Cuda.h"
#include "llvm/ADT/TypeSwitch.h"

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

namespace {
/// What one look at an entry's ops finds.
struct Survey {
  explicit Survey(Block &Entry) {
    for (Operation &Op : llvm::make_early_inc_range(llvm::reverse(Entry))) {
      if (isa<BackwardStartOp>(Op) ||
          (Op.getNumResults() > 0 && isOpTriviallyDead(&Op))) {
        Op.erase();
        continue;
      }
      Unready = isReady(Op) ? Unready : &Op;
      Computing += Op.getNumResults() > 0 && !isa<ReadOp>(Op) ? 1 : 0;
      llvm::TypeSwitch<Operation *>(&Op)
          .Case([&](ConcatOp Concat) { Concats.push_back(Concat); })
          .Case([&](WriteOp Write) { Writes.push_back(Write); })
          .Case([&](FenceOp Fence) { Fences.push_back(Fence); });
    }
    std::ranges::reverse(Writes);
  }

  Operation *Unready = nullptr;
  int64_t Computing = 0;
  SmallVector<ConcatOp> Concats;
  SmallVector<WriteOp> Writes;
  SmallVector<FenceOp> Fences;
};
} // namespace

/// Returns how many kernels there are.
static size_t fuse(Block &Entry, const Survey &Found, FusionOptions Options) {
  llvm::for_each(Found.Concats, nestPieces);
  // A copy joins the kernel that computes its operand wherever it can, and then
  // costs nothing. Where it cannot, it is needed.
  OpBuilder B(Entry.getParentOp());
  for (WriteOp Write : Found.Writes) {
    if (isOwnLibraryResult(Write.getValue()))
      continue;
    B.setInsertionPointAfterValue(Write.getValue());
    Write.getValueMutable().assign(
        CopyOp::create(B, Write.getLoc(), Write.getValue()));
  }

  std::vector<FusionGroup> Groups = findFusionGroups(Entry, Options);
  std::vector<SmallVector<Operation *>> Bodies;
  for (const FusionGroup &Group : Groups) {
    explain(Group);
    Bodies.emplace_back(inBlockOrder(Group.Ops.getArrayRef()));
  }
  for (FenceOp Fence : Found.Fences)
    Fence.erase();

  // From the last, so that an op can go as soon as its first kernel is made.
  B.setInsertionPointToEnd(&Entry);
  for (auto [Group, Body] : llvm::reverse(llvm::zip(Groups, Bodies))) {
    FusionOp Fusion =
        buildFusion(B, locate(Group), Group.Kind, Body, Group.Outputs);
    B.setInsertionPoint(Fusion);
    for (auto [Old, New] : llvm::zip(Group.Outputs, Fusion.getResults()))
      Old.replaceAllUsesWith(New);
    for (Operation *Op : llvm::reverse(Body))
      if (Op->use_empty())
        Op->erase();
  }
  for (WriteOp Write : Found.Writes)
    Write->moveBefore(&Entry, Entry.end());
  return Groups.size();
}

namespace {
struct Fuse : impl::FusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    int64_t Ops = 0, Kernels = 0;
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      Survey Found(*Entry.getBody());
      if (Found.Unready) {
        Found.Unready->emitOpError("cannot be fused: run autodiff, decompose "
                                   "and split-reductions first");
        return signalPassFailure();
      }
      bool Explains = Remarks::areHeard(&getContext()) && isInStep(Entry);
      size_t Made = fuse(*Entry.getBody(), Found, {Enable, Bands, Explains});
      if (isInStep(Entry)) {
        Ops += Found.Computing;
        Kernels += static_cast<int64_t>(Made);
      }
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
