/// \file
/// Replaces the ops of each entry with the fusions that the analysis finds.

#include "compiler/analysis/FusionGroups.h"
#include "compiler/planning/Fusions.h"
#include "compiler/planning/Passes.h"
#include "dialects/nn/Builder.h"
#include "mlir/IR/IRMapping.h"
#include "runtime/abi/Cuda.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_FUSEPASS
#include "compiler/planning/Passes.h.inc"

static void eraseDeadOps(Block &Entry) {
  for (Operation &Op : llvm::make_early_inc_range(llvm::reverse(Entry)))
    if (isOpTriviallyDead(&Op) || isa<TurnOp>(Op))
      Op.erase();
}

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

  std::vector<FusionGroup> Groups = findFusionGroups(Entry, Enable);
  std::vector<SmallVector<Operation *>> Bodies;
  for (const FusionGroup &Group : Groups) {
    Bodies.emplace_back(Group.Ops.getArrayRef());
    llvm::sort(Bodies.back(), std::mem_fn(&Operation::isBeforeInBlock));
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
  eraseDeadOps(Entry);
}

namespace {
struct Fuse : impl::FusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      Block &Body = *Entry.getBody();
      eraseDeadOps(Body);
      if (auto Op = llvm::find_if_not(Body, isReady); Op != Body.end()) {
        Op->emitOpError("cannot be fused: run autodiff, decompose and "
                        "split-reductions first");
        return signalPassFailure();
      }
      fuse(Body, Enable);
    }
  }
};
} // namespace

} // namespace ingot
