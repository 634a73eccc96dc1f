/// \file
/// Turns collectives on values into exchanges of globals between entries.

#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/training/Passes.h"
#include "compiler/training/Stages.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_STAGECOLLECTIVESPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("stage-collectives");

/// The write that is all that \p Op is for, if it may be made at the very end.
static WriteOp findFinalWrite(CollectiveOp Op) {
  if (Op.getKind() != Collective::AllGather || !Op->hasOneUse())
    return {};
  auto Write = dyn_cast<WriteOp>(*Op->user_begin());
  return Write && !Write.getGuard() ? Write : WriteOp();
}

/// The collectives that wait for no other.
static SmallVector<CollectiveOp> findWave(EntryOp Entry) {
  SmallVector<CollectiveOp> Wave;
  DenseSet<Operation *> Later;
  for (Operation &Op : *Entry.getBody()) {
    bool Waits = llvm::any_of(getInputs(&Op), [&](Value Input) {
      return Later.contains(Input.getDefiningOp());
    });
    auto Together = dyn_cast<CollectiveOp>(Op);
    if (Together && !Waits && !findFinalWrite(Together))
      Wave.push_back(Together);
    if (Together || Waits)
      Later.insert(&Op);
  }
  return Wave;
}

namespace {

class Stager {
public:
  explicit Stager(ModuleOp Module) : Known(Module) {}

  void run(EntryOp Entry);

private:
  GlobalOp findCarrier(Value V) const;
  GlobalOp findSpare(Value Share) const;
  void exchange(CollectiveOp Op, EntryOp Earlier);
  void exchangeAtEnd(CollectiveOp Op, WriteOp Write);

  Globals Known;
  /// The globals that hold a share of a gradient until the update has read it.
  llvm::SetVector<GlobalOp> Spares;
};

} // namespace

/// The carried global that holds \p V, and is read for nothing else.
GlobalOp Stager::findCarrier(Value V) const {
  if (auto Reshape = V.getDefiningOp<ReshapeOp>(); Reshape && V.hasOneUse())
    V = Reshape.getInput();
  auto Read = V.getDefiningOp<ReadOp>();
  if (!Read || !V.hasOneUse())
    return {};
  GlobalOp Global = Known.lookUp(Read.getGlobal());
  return Global.getRole() == Role::Carried ? Global : GlobalOp();
}

void Stager::exchange(CollectiveOp Op, EntryOp Earlier) {
  nn::Builder B(Op.getLoc(), Op.getContext());
  B.setInsertionPointToEnd(Earlier.getBody());
  GlobalOp Source = findCarrier(Op.getInput());
  if (!Source) {
    IRMapping Twins;
    copyBackwardSlice(B, Op.getInput(), Twins);
    Source = Known.addCarried(typeOf(Op.getInput()), Op.getLoc());
    Globals::write(B, Source, Twins.lookup(Op.getInput()));
  }
  Source->setLoc(Op.getLoc());
  GlobalOp Target = Op.getKind() == Collective::AllReduce
                        ? Source
                        : Known.addCarried(typeOf(Op), Op.getLoc());
  if (Op.getKind() == Collective::ReduceScatter)
    Spares.insert(Target);
  ExchangeOp::create(B, Op.getKind(), Source.getSymName(), Target.getSymName());
  B.setInsertionPoint(Op);
  Op.replaceAllUsesWith(Globals::read(B, Target, shapeOf(Op)));
  Op.erase();
}

/// The share of the gradient that \p Share is computed from, element by
/// element.
GlobalOp Stager::findSpare(Value Share) const {
  auto InStep = [](Value V) {
    Operation *Op = V.getDefiningOp();
    return isa<ReadOp>(Op) || Op->hasTrait<OpTrait::Elementwise>();
  };
  for (Operation *Op : findBackwardSlice(Share, InStep))
    if (auto Read = dyn_cast<ReadOp>(Op))
      if (GlobalOp Global = Known.lookUp(Read.getGlobal());
          Spares.contains(Global) && Global.getType() == Share.getType())
        return Global;
  return {};
}

void Stager::exchangeAtEnd(CollectiveOp Op, WriteOp Write) {
  nn::Builder B(Op.getLoc(), Write.getOperation());
  GlobalOp Source = findSpare(Op.getInput());
  if (!Spares.remove(Source))
    Source = Known.addCarried(typeOf(Op.getInput()), Op.getLoc());
  Globals::write(B, Source, Op.getInput());
  ExchangeOp::create(B, Op.getKind(), Source.getSymName(), Write.getGlobal());
  Write.erase();
  Op.erase();
}

/// The entry that can take a wave in place of \p Empty, which computes nothing.
static EntryOp findPrevious(EntryOp Empty) {
  auto Previous = dyn_cast_or_null<EntryOp>(Empty->getPrevNode());
  return Previous && Previous.getKind() == Empty.getKind() &&
                 Previous.getOps<ExchangeOp>().empty()
             ? Previous
             : EntryOp();
}

void Stager::run(EntryOp Entry) {
  for (auto Wave = findWave(Entry); !Wave.empty(); Wave = findWave(Entry)) {
    EntryOp Earlier = addStageBefore(Entry);
    hoist(Known,
          llvm::map_to_vector(
              Wave, [](CollectiveOp Op) -> Value { return Op.getInput(); }),
          Earlier);
    eraseDeadOps(Entry);
    // What an entry has just left in a global is exchanged as it finishes.
    EntryOp Writer =
        Earlier.getBody()->empty() ? findPrevious(Earlier) : Earlier;
    EntryOp Small = Writer == Earlier ? addStageBefore(Entry) : Earlier;
    for (CollectiveOp Op : Wave)
      exchange(Op, Writer && findCarrier(Op.getInput()) ? Writer : Small);
    eraseDeadOps(Entry);
    if (Small.getBody()->empty())
      Small.erase();
  }
  for (auto Op : llvm::to_vector(Entry.getOps<CollectiveOp>()))
    exchangeAtEnd(Op, findFinalWrite(Op));
}

namespace {
struct StageCollectives : impl::StageCollectivesPassBase<StageCollectives> {
  void runOnOperation() override {
    Stager Stages(getOperation());
    for (auto Entry : llvm::to_vector(getOperation().getOps<EntryOp>()))
      Stages.run(Entry);
    if (int64_t Exchanges = countInStep<ExchangeOp>(getOperation()))
      Remark.passed(
          UnknownLoc::get(&getContext()),
          "a step is {0}, after which the replicas exchange {1}",
          formatNoun(countInStep<EntryOp>(getOperation()), "entry", "entries"),
          formatNoun(Exchanges, "tensor", "tensors"));
  }
};
} // namespace

} // namespace ingot
