/// \file
/// Data parallelism: what a grad op gives is merged over the replicas.

#include "compiler/support/Remarks.h"
#include "compiler/training/Globals.h"
#include "compiler/training/Passes.h"
#include "compiler/training/Waves.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_ALLREDUCEPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("all-reduce");

static Expr addUp(nn::Builder &B, Value Own) {
  Value Wide = B.convert(Own, getSumType(elementOf(Own)));
  return B.make<CollectiveOp>(Wide.getType(), Collective::AllReduce, Wide);
}

/// Every replica's scalar \p Own, side by side.
static Expr lineUp(nn::Builder &B, Value Own, Value Replica, int64_t Replicas) {
  Expr IsMine =
      B.compare(Predicate::Eq, B.iota(Replicas, B.getI64Type()), Replica);
  return addUp(B, B.select(IsMine, Own, 0.0));
}

static void merge(Globals &Known, GradOp Grad, int64_t Replicas) {
  nn::Builder B(Grad.getLoc(), Grad.getContext());
  B.setInsertionPointAfter(Grad);
  Type I64 = B.getI64Type();
  Value FirstFailed;
  for (OpResult Own : Grad.getResults()) {
    Merge Kind = Grad.getMerge(Own);
    if (Kind == Merge::Same || Own.use_empty())
      continue;
    auto Uses = llvm::to_vector(llvm::make_pointer_range(Own.getUses()));
    unsigned Number = Own.getResultNumber(), Others = Grad.getYielded().size();
    B.setLoc(Number < Others ? Grad.getLoc()
                             : Grad.getParameters()[Number - Others].getLoc());
    Value Merged;
    if (Kind == Merge::Fault) {
      Value Replica = Globals::read(
          B, Known.get(Role::Control, abi::control::Replica, I64));
      Expr All = lineUp(B, Own, Replica, Replicas);
      if (!FirstFailed)
        FirstFailed = B.reduceAll(Reduction::Min,
                                  B.select(B.compare(Predicate::Ne, All, 0.0),
                                           B.iota(Replicas, I64),
                                           B.integer(Replicas, I64)));
      Merged = B.make<GatherOp>(All, FirstFailed);
    } else {
      Merged = addUp(B, Own);
    }
    Merged = B.convert(Merged, elementOf(Own));
    for (OpOperand *Use : Uses)
      Use->set(Merged);
  }
}

namespace {
struct AllReduce : impl::AllReducePassBase<AllReduce> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    SmallVector<EntryOp> Steps = findSteps(getOperation());
    if (!Settings || Steps.empty() || Settings.getReplicas() == 1)
      return;
    Globals Known(getOperation());
    Known.get(Role::Control, abi::control::Replica,
              IntegerType::get(&getContext(), 64));
    for (EntryOp Step : Steps) {
      for (GradOp Grad : Step.getOps<GradOp>())
        if (!Grad.getWhole())
          merge(Known, Grad, Settings.getReplicasAttr().getInt());
      gatherWaves(Step);
    }
    Remark.decided(Settings.getLoc(),
                   "{0} replicas add up their gradients, losses and metrics "
                   "once in a step, and all make the same update",
                   Settings.getReplicas());
  }
};
} // namespace

} // namespace ingot
