/// \file
/// Has the backward pass repeat parts of the forward pass instead of keeping
/// their results.

#include "compiler/analysis/Saved.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_RECOMPUTEPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("recompute");

namespace {

class Repeater {
public:
  Repeater(BackwardStartOp Start, const SavedValues &Saved,
           const SavedValues::Segments &Segments);

  /// Gives the saved bytes that are no longer kept.
  int64_t run();

private:
  void repeatFor(Operation &User);

  BackwardStartOp Start;
  const SavedValues &Saved;
  /// Also holds the inlined ops that would keep a segment's values alive.
  DenseMap<Operation *, size_t> SegmentOf;
  DenseSet<size_t> Begun;
  IRMapping Twins;
  int64_t Freed = 0;
};

} // namespace

Repeater::Repeater(BackwardStartOp Start, const SavedValues &Saved,
                   const SavedValues::Segments &Segments)
    : Start(Start), Saved(Saved) {
  for (auto [Number, Ops] : llvm::enumerate(Segments))
    for (Operation *Op : Ops)
      SegmentOf[Op] = Number;
  for (Operation &Op :
       llvm::make_range(Start->getBlock()->begin(), Start->getIterator())) {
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
  auto Roots = llvm::filter_to_vector(User.getOperands(), [&](Value V) {
    return SegmentOf.contains(V.getDefiningOp());
  });
  // An inlined op that gained a second user might be stored instead.
  auto IsNeeded = [&](Value V) {
    Operation *Source = V.getDefiningOp();
    return !Twins.contains(V) &&
           (SegmentOf.contains(Source) || Saved.isInline(Source));
  };
  OpBuilder B(&User);
  for (Operation *Op : inBlockOrder(findBackwardSlice(Roots, IsNeeded))) {
    if (auto Found = SegmentOf.find(Op);
        Found != SegmentOf.end() && Begun.insert(Found->second).second)
      FenceOp::create(B, Op->getLoc());
    B.clone(*Op, Twins);
    int64_t Bytes = Saved.getSavedBytes(Op);
    Freed += Bytes;
    if (Bytes != 0)
      Remark.passed(Op->getLoc(),
                    "the backward pass computes this `{0}` again, and so does "
                    "not keep its {1}",
                    Op->getName().stripDialect(), formatBytes(Bytes));
  }
  for (OpOperand &Use : User.getOpOperands())
    Use.set(Twins.lookupOrDefault(Use.get()));
}

int64_t Repeater::run() {
  for (Operation &Op :
       llvm::make_range(Start->getIterator(), Start->getBlock()->end()))
    if (!isa<WriteOp>(Op))
      repeatFor(Op);
  return Freed;
}

static void recompute(BackwardStartOp Start, exec::SettingsOp Settings) {
  bool IsFull = Settings.getRecompute() == Recompute::Full;
  double Share = Settings.getRecomputed().convertToDouble();
  SavedValues Saved(Start);
  SavedValues::Segments Segments =
      IsFull ? Saved.findBetweenCuts(Share) : Saved.findCheap(Share);
  int64_t Freed = Repeater(Start, Saved, Segments).run();
  Remark.count(Start, "freed-bytes", Freed);
  if (Freed == 0)
    return Remark.declined(
        Start.getLoc(),
        "nothing that the backward pass needs is worth computing again");
  Remark.decided(Start.getLoc(),
                 "the backward pass computes {0} again, instead of keeping "
                 "{1}% of what it needs",
                 IsFull ? llvm::formatv("{0} segments of the forward pass",
                                        Segments.size())
                              .str()
                        : "activations and norms",
                 Freed * 100 / Saved.getTotalBytes());
}

/// Weights that are joined or padded would otherwise stay on the device, all at
/// once. Each copy has reads of its own, and so needs no fence.
static void repeatWeights(BackwardStartOp Start) {
  Block &Graph = *Start->getBlock();
  DenseSet<Value> Derived;
  for (Operation &Op : llvm::make_range(Graph.begin(), Start->getIterator())) {
    auto Read = dyn_cast<ReadOp>(Op);
    ReadOp Global = Read ? findGlobalRead(Read) : ReadOp();
    if (Read ? Global && isLarge(Read.getType()) &&
                   getPrefixedRole(Global) != Role::Input
             : isa<Inlinable>(Op) &&
                   llvm::any_of(Op.getOperands(),
                                [&](Value V) { return Derived.contains(V); }) &&
                   llvm::all_of(Op.getOperands(), [&](Value V) {
                     return Derived.contains(V) ||
                            V.getDefiningOp<ConstantOp>();
                   }))
      Derived.insert(Op.getResult(0));
  }
  IRMapping Twins;
  for (Operation &User : llvm::make_range(Start->getIterator(), Graph.end()))
    for (OpOperand &Use : User.getOpOperands()) {
      if (!Derived.contains(Use.get()) || Use.get().getDefiningOp<ReadOp>())
        continue;
      OpBuilder B(&User);
      for (Operation *Op :
           inBlockOrder(findBackwardSlice(Use.get(), [&](Value V) {
             return Derived.contains(V) && !Twins.contains(V);
           })))
        B.clone(*Op, Twins);
      Use.set(Twins.lookup(Use.get()));
    }
}

namespace {
struct RecomputePass : impl::RecomputePassBase<RecomputePass> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings)
      return markAllAnalysesPreserved();
    for (Block *Graph : listGraphs(getOperation())) {
      auto Starts = Graph->getOps<BackwardStartOp>();
      if (!Starts.empty() && Settings.streams())
        repeatWeights(*Starts.begin());
      if (!Starts.empty() && Settings.getRecompute() >= Recompute::Cheap)
        recompute(*Starts.begin(), Settings);
    }
  }
};
} // namespace

} // namespace ingot
