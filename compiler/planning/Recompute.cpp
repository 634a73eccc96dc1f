/// \file
/// Has the backward pass repeat parts of the forward pass instead of keeping
/// their results.

#include "compiler/analysis/Saved.h"
#include "compiler/planning/Passes.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_RECOMPUTEPASS
#include "compiler/planning/Passes.h.inc"

namespace {

class Repeater {
public:
  Repeater(TurnOp Turn, const SavedValues &Saved,
           const SavedValues::Segments &Segments);

  /// Gives the saved bytes that are no longer kept.
  int64_t run();

private:
  void repeatFor(Operation &User);

  TurnOp Turn;
  const SavedValues &Saved;
  /// Also holds the inlined ops that would keep a segment's values alive.
  DenseMap<Operation *, size_t> SegmentOf;
  DenseSet<size_t> Begun;
  IRMapping Twins;
  int64_t Freed = 0;
};

} // namespace

Repeater::Repeater(TurnOp Turn, const SavedValues &Saved,
                   const SavedValues::Segments &Segments)
    : Turn(Turn), Saved(Saved) {
  for (auto [Number, Ops] : llvm::enumerate(Segments))
    for (Operation *Op : Ops)
      SegmentOf[Op] = Number;
  for (Operation &Op :
       llvm::make_range(Turn->getBlock()->begin(), Turn->getIterator())) {
    for (Value Operand : Op.getOperands()) {
      auto Found = SegmentOf.find(Operand.getDefiningOp());
      if (Saved.isInline(&Op) && Found != SegmentOf.end()) {
        size_t Number = Found->second;
        SegmentOf.try_emplace(&Op, Number);
      }
    }
  }
}

void Repeater::repeatFor(Operation &User) {
  llvm::SetVector<Operation *> Needed;
  auto Require = [&](Value V, bool IfInline) {
    Operation *Source = V.getDefiningOp();
    if (!Twins.contains(V) &&
        (SegmentOf.contains(Source) || (IfInline && Saved.isInline(Source))))
      Needed.insert(Source);
  };
  for (Value Operand : User.getOperands())
    Require(Operand, /*IfInline=*/false);
  // An inlined op that gained a second user might be stored instead.
  size_t Visited = 0;
  while (Visited < Needed.size())
    for (Value Operand : Needed[Visited++]->getOperands())
      Require(Operand, /*IfInline=*/true);

  SmallVector<Operation *> Ordered(Needed.getArrayRef());
  llvm::sort(Ordered, std::mem_fn(&Operation::isBeforeInBlock));
  OpBuilder B(&User);
  for (Operation *Op : Ordered) {
    if (auto Found = SegmentOf.find(Op);
        Found != SegmentOf.end() && Begun.insert(Found->second).second)
      FenceOp::create(B, Op->getLoc());
    B.clone(*Op, Twins);
    Freed += Saved.getSavedBytes(Op);
  }
  for (OpOperand &Use : User.getOpOperands())
    Use.set(Twins.lookupOrDefault(Use.get()));
}

int64_t Repeater::run() {
  for (Operation &Op :
       llvm::make_range(Turn->getIterator(), Turn->getBlock()->end()))
    if (!isa<WriteOp>(Op))
      repeatFor(Op);
  return Freed;
}

static void recompute(TurnOp Turn, exec::SettingsOp Settings) {
  bool IsFull = Settings.getRecompute() == Recompute::Full;
  double Share = Settings.getRecomputed().convertToDouble();
  SavedValues Saved(Turn);
  SavedValues::Segments Segments =
      IsFull ? Saved.findBetweenCuts(Share) : Saved.findCheap(Share);
  int64_t Freed = Repeater(Turn, Saved, Segments).run();
  InFlightDiagnostic Remark = emitRemark(Turn.getLoc());
  if (Freed == 0) {
    Remark << "nothing that the backward pass needs is worth computing again";
    return;
  }
  Remark << "the backward pass computes ";
  if (IsFull)
    Remark << Segments.size() << " segments of the forward pass";
  else
    Remark << "activations and norms";
  Remark << " again, instead of keeping " << Freed * 100 / Saved.getTotalBytes()
         << "% of what it needs";
}

namespace {
struct RecomputePass : impl::RecomputePassBase<RecomputePass> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || (Settings.getRecompute() != Recompute::Cheap &&
                      Settings.getRecompute() != Recompute::Full))
      return;
    for (auto Entry : getOperation().getOps<EntryOp>())
      if (auto Turns = Entry.getOps<TurnOp>(); !Turns.empty())
        recompute(*Turns.begin(), Settings);
  }
};
} // namespace

} // namespace ingot
