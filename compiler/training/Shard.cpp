/// \file
/// Splits the update, and the optimizer's state, over the replicas.

#include "compiler/support/Remarks.h"
#include "compiler/training/Globals.h"
#include "compiler/training/Passes.h"
#include "compiler/training/Waves.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Names.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SHARDPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("shard");

/// A smaller gradient saves less memory than its own collectives cost in time.
static constexpr int64_t LeastSharded = 1024;

static bool isLargeGradient(Operation &Op) {
  auto Sum = dyn_cast<CollectiveOp>(Op);
  auto Grad = Sum ? Sum.getInput().getDefiningOp<GradOp>() : GradOp();
  return Grad && countOf(Sum) >= LeastSharded &&
         cast<OpResult>(Sum.getInput()).getResultNumber() >=
             Grad.getYielded().size();
}

static bool keepsPlaces(Operation &Op) {
  return Op.hasTrait<OpTrait::Elementwise>() || isa<ReshapeOp>(Op);
}

namespace {

class Sharder {
public:
  Sharder(ModuleOp Module, int64_t Replicas)
      : Module(Module), Known(Module), Replicas(Replicas),
        B(Module.getLoc(), Module.getContext()) {}

  void run(ArrayRef<EntryOp> Steps);

private:
  bool markOnce(EntryOp Step);
  void rewrite(Operation &Op);
  void rewrite(WriteOp Write);
  RankedTensorType getShareType(RankedTensorType Whole) const {
    return Whole.clone(
        {llvm::divideCeilSigned(Whole.getNumElements(), Replicas)});
  }
  RankedTensorType getShareType(Value Whole) const {
    return getShareType(typeOf(Whole));
  }
  Expr readReplica();
  Value fillShares(Value Whole);
  Value getShare(Value Whole);
  Value getWhole(Value Old);
  Value clearPadding(Value Share, int64_t Count);

  ModuleOp Module;
  Globals Known;
  int64_t Replicas;
  nn::Builder B;
  /// The values of which a replica computes only its share.
  DenseSet<Value> Split;
  llvm::SetVector<GlobalOp> State;
  DenseMap<Value, Value> Shares, Wholes;
};

} // namespace

/// Gives whether it found more state, whose reads are then split too.
bool Sharder::markOnce(EntryOp Step) {
  size_t Before = State.size();
  for (Operation &Op : *Step.getBody()) {
    bool UsesSplit = llvm::any_of(Op.getOperands(),
                                  [&](Value V) { return Split.contains(V); });
    auto Read = dyn_cast<ReadOp>(Op);
    if (isLargeGradient(Op) || (UsesSplit && keepsPlaces(Op)) ||
        (Read && State.contains(Known.lookUp(Read.getGlobal()))))
      Split.insert(Op.getResult(0));
    if (auto Write = dyn_cast<WriteOp>(Op); Write && UsesSplit)
      if (GlobalOp Global = Known.lookUp(Write.getGlobal());
          Global.getRole() == Role::Optimizer)
        State.insert(Global);
  }
  return State.size() > Before;
}

Expr Sharder::readReplica() {
  return Globals::read(
      B, Known.get(Role::Control, abi::control::Replica, B.getI64Type()));
}

/// \p Whole with the zeros that fill its last shares.
Value Sharder::fillShares(Value Whole) {
  int64_t Count = countOf(Whole);
  int64_t Lacking = getShareType(Whole).getNumElements() * Replicas - Count;
  return Lacking == 0 ? Whole : B.pad(B.reshape(Whole, Count), 0, 0, Lacking);
}

Value Sharder::getShare(Value Whole) {
  if (Value Share = Shares.lookup(Whole))
    return Share;
  int64_t Size = getShareType(Whole).getNumElements();
  if (auto Constant = Whole.getDefiningOp<ConstantOp>())
    return B.resize(Constant, getShareType(Whole).getShape());
  if (auto Spread = Whole.getDefiningOp<BroadcastOp>();
      Spread && countOf(Spread.getInput()) == 1)
    return B.broadcast(B.reshape(Spread.getInput(), 1), Size);
  return B.make<GatherOp>(B.reshape(fillShares(Whole), {Replicas, Size}),
                          readReplica());
}

Value Sharder::getWhole(Value Old) {
  Value Share = Shares.lookup(Old);
  if (!Share)
    return Old;
  Value &Whole = Wholes[Old];
  if (!Whole)
    Whole = B.make<CollectiveOp>(Old.getType(), Collective::AllGather, Share);
  return Whole;
}

/// The padding of a share may hold anything, even NaN.
Value Sharder::clearPadding(Value Share, int64_t Count) {
  int64_t Size = countOf(Share);
  if (Size * Replicas == Count)
    return Share;
  Type I64 = B.getI64Type();
  Expr Left = B.integer(Count, I64) - readReplica() * B.integer(Size, I64);
  return B.select(B.compare(Predicate::Lt, B.iota(Size, I64), Left), Share,
                  0.0);
}

void Sharder::rewrite(WriteOp Write) {
  Value Next = Write.getValue();
  if (State.contains(Known.lookUp(Write.getGlobal())))
    return Write.getValueMutable().assign(getShare(Next));
  if (!Shares.contains(Next))
    return;
  // With no guard left, the shares can be gathered straight into the global.
  Value Share = getShare(Next);
  if (Value Guard = Write.getGuard()) {
    Value Old = B.make<ReadOp>(Next.getType(), Write.getGlobalAttr());
    Share = B.select(Guard, Share, getShare(Old));
    Write.getGuardMutable().clear();
  }
  Write.getValueMutable().assign(
      B.make<CollectiveOp>(Next.getType(), Collective::AllGather, Share));
}

void Sharder::rewrite(Operation &Op) {
  B.setInsertionPoint(&Op);
  B.setLoc(Op.getLoc());
  if (auto Write = dyn_cast<WriteOp>(Op))
    return rewrite(Write);
  Value Result = Op.getNumResults() > 0 ? Op.getResult(0) : Value();
  if (Split.contains(Result)) {
    Value Share;
    if (isa<CollectiveOp>(Op)) {
      Share =
          B.make<CollectiveOp>(getShareType(Result), Collective::ReduceScatter,
                               fillShares(Op.getOperand(0)));
    } else if (isa<ReshapeOp>(Op)) {
      Share = getShare(Op.getOperand(0));
    } else {
      auto Operands = llvm::map_to_vector(
          Op.getOperands(), [&](Value Whole) { return getShare(Whole); });
      Share = B.cloneOn(&Op, Operands, getShareType(Result));
    }
    Shares[Result] = Share;
    return;
  }
  auto Reduce = dyn_cast<ReduceOp>(Op);
  if (Reduce && Shares.contains(Reduce.getInput()) && countOf(Result) == 1 &&
      Reduce.getKind() == Reduction::Sum && elementOf(Result).isF32()) {
    Value Own =
        B.reduceAll(Reduction::Sum, clearPadding(getShare(Reduce.getInput()),
                                                 countOf(Reduce.getInput())));
    return Result.replaceAllUsesWith(B.reshape(
        B.make<CollectiveOp>(Own.getType(), Collective::AllReduce, Own),
        shapeOf(Result)));
  }
  for (OpOperand &Use : Op.getOpOperands())
    Use.set(getWhole(Use.get()));
}

void Sharder::run(ArrayRef<EntryOp> Steps) {
  for (EntryOp Each : Steps)
    while (markOnce(Each))
      ;
  EntryOp Step = Steps.front();
  int64_t Gradients = llvm::count_if(*Step.getBody(), isLargeGradient);
  for (auto Entry : Module.getOps<EntryOp>()) {
    if (!trains(Entry.getKind()) && Entry.getKind() != EntryKind::Prepare)
      continue;
    for (Operation *Op :
         llvm::to_vector(llvm::make_pointer_range(*Entry.getBody())))
      rewrite(*Op);
    eraseDeadOps(Entry);
  }
  llvm::for_each(Steps, gatherWaves);
  for (GlobalOp Global : State) {
    auto Whole = cast<RankedTensorType>(Global.getType());
    Global.setWhole(Whole);
    Global.setType(getShareType(Whole));
  }
  Remark.decided(Step.getLoc(),
                 "each replica updates its share of {0} parameters, and holds "
                 "its share of {1} tensors of optimizer state; a parameter of "
                 "fewer than {2} elements stays whole",
                 Gradients, State.size(), LeastSharded);
}

namespace {
struct Shard : impl::ShardPassBase<Shard> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    SmallVector<EntryOp> Steps = findSteps(getOperation());
    if (Settings && !Steps.empty() && Settings.getShard() &&
        Settings.getReplicas() > 1)
      Sharder(getOperation(), Settings.getReplicasAttr().getInt()).run(Steps);
  }
};
} // namespace

} // namespace ingot
