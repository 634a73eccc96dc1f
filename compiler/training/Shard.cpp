/// \file
/// Splits the update over the replicas, with the optimizer's state and, under
/// full sharding, the parameters.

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

static bool isLargeGradient(Operation &Op) {
  auto Sum = dyn_cast<CollectiveOp>(Op);
  auto Grad = Sum ? Sum.getInput().getDefiningOp<GradOp>() : GradOp();
  return Grad && isLarge(Sum.getType()) &&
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

  /// Must precede run().
  void addParameters();
  void run(ArrayRef<EntryOp> Steps);

private:
  bool readsSharded(Value V) const {
    auto Read = V.getDefiningOp<ReadOp>();
    return Read && State.contains(Known.lookUp(Read.getGlobal()));
  }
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
  bool isAtHand(Value Old, unsigned Depth = 0) const;
  Value getWhole(Value Old);
  Value clearPadding(Value Share, int64_t Count);

  ModuleOp Module;
  Globals Known;
  int64_t Replicas;
  nn::Builder B;
  /// The values of which a replica computes only its share.
  DenseSet<Value> Split;
  /// The globals of which it holds only that, and how many are parameters.
  llvm::SetVector<GlobalOp> State;
  int64_t Parameters = 0;
  DenseMap<Value, Value> Shares, Wholes;
};

} // namespace

/// The average of a parameter goes with it.
void Sharder::addParameters() {
  for (auto Global : Module.getOps<GlobalOp>()) {
    GlobalOp Weight = Global.getRole() == Role::Average
                          ? Known.lookUp(Global.getTensorName())
                          : Global;
    if (!Weight.isParameter() || !isLarge(Weight.getType()))
      continue;
    State.insert(Global);
    Parameters += Global == Weight ? 1 : 0;
  }
}

/// Gives whether it found more state, whose reads are then split too.
bool Sharder::markOnce(EntryOp Step) {
  size_t Before = State.size();
  for (Operation &Op : *Step.getBody()) {
    bool UsesSplit = llvm::any_of(Op.getOperands(),
                                  [&](Value V) { return Split.contains(V); });
    auto Read = dyn_cast<ReadOp>(Op);
    if (isLargeGradient(Op) || (UsesSplit && keepsPlaces(Op)) ||
        (Read && readsSharded(Read)))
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
  if (readsSharded(Whole))
    return B.cloneOn(Whole.getDefiningOp(), {}, getShareType(Whole));
  if (auto Constant = Whole.getDefiningOp<ConstantOp>())
    return B.resize(Constant, getShareType(Whole).getShape());
  if (auto Spread = Whole.getDefiningOp<BroadcastOp>();
      Spread && countOf(Spread.getInput()) == 1)
    return B.broadcast(B.reshape(Spread.getInput(), 1), Size);
  return B.make<GatherOp>(B.reshape(fillShares(Whole), {Replicas, Size}),
                          readReplica());
}

/// Whether \p Old can be had whole by a few ops, and no further gather.
bool Sharder::isAtHand(Value Old, unsigned Depth) const {
  constexpr unsigned MostDepth = 6;
  if (!Shares.contains(Old) || Wholes.contains(Old))
    return true;
  Operation *Op = Old.getDefiningOp();
  return keepsPlaces(*Op) && Depth < MostDepth &&
         llvm::all_of(
             Op->getOperands(),
             [&](Value Each) { return isAtHand(Each, Depth + 1); });
}

/// The pass `fetch` gathers a parameter, for each stretch that uses it.
Value Sharder::getWhole(Value Old) {
  Value Share = Shares.lookup(Old);
  auto Read = Old.getDefiningOp<ReadOp>();
  if (!Share || (Read && !getPrefixedRole(Read)))
    return Old;
  if (Value Known = Wholes.lookup(Old))
    return Known;
  Operation *Op = Old.getDefiningOp();
  Value Whole =
      isAtHand(Old)
          ? B.cloneOn(
                Op,
                llvm::map_to_vector(Op->getOperands(),
                                    [&](Value Each) { return getWhole(Each); }),
                Old.getType())
          : B.make<CollectiveOp>(Old.getType(), Collective::AllGather, Share);
  return Wholes[Old] = Whole;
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
    if (!trains(Entry.getKind()) && Entry.getKind() != EntryKind::Prepare &&
        Entry.getKind() != EntryKind::Initialize)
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
  Remark.decided(
      Step.getLoc(),
      "each replica updates its share of {0} parameters, and holds its share "
      "of {1}{2} tensors of optimizer state; a parameter of fewer than {3} "
      "elements stays whole",
      Gradients,
      Parameters == 0
          ? ""
          : llvm::formatv("{0} parameters and of ", Parameters).str(),
      std::ssize(State) - Parameters, LeastLarge);
}

namespace {
struct Shard : impl::ShardPassBase<Shard> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    SmallVector<EntryOp> Steps = findSteps(getOperation());
    if (!Settings || Steps.empty() || !Settings.shards(Sharding::Optimizer))
      return markAllAnalysesPreserved();
    Sharder Divider(getOperation(), Settings.getReplicasAttr().getInt());
    if (Settings.shards(Sharding::Full))
      Divider.addParameters();
    Divider.run(Steps);
  }
};
} // namespace

} // namespace ingot
