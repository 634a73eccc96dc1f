#include "compiler/planning/Storage.h"

#include "compiler/analysis/ArenaPacking.h"
#include "compiler/analysis/Views.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// The elements that must follow \p Each for the next to be aligned.
static int64_t countGap(Value Each) {
  int64_t Gap = llvm::alignTo(bytesOf(Each), LeastAlignment) - bytesOf(Each);
  return Gap / bytesOf(elementOf(Each));
}

static void alignSlices(LoopOp Loop) {
  int64_t Times = Loop.getTimes();
  nn::Builder B(Loop.getLoc(), Loop.getContext());
  // Retypes \p Padded, and has its users take \p Count elements of each row.
  auto Unpad = [&](Value Padded, int64_t Rows, int64_t Count, int64_t Gap) {
    auto Uses = llvm::to_vector(llvm::make_pointer_range(Padded.getUses()));
    Shape Sizes(shapeOf(Padded));
    Padded.setType(typeOf(Padded).clone({Rows, Count + Gap}));
    B.setInsertionPointAfterValue(Padded);
    Value Exact = B.reshape(B.slice(Padded, 1, 0, Count), Sizes);
    for (OpOperand *Use : Uses)
      Use->set(Exact);
  };
  auto Pad = [&](OpOperand &Use, int64_t Rows, int64_t Count, int64_t Gap) {
    B.setInsertionPoint(Use.getOwner());
    if (countOf(Use.get()) == Rows * Count)
      Use.set(B.pad(B.reshape(Use.get(), {Rows, Count}), 1, 0, Gap));
  };
  for (Operation &Op : *Loop.getBody()) {
    std::optional<Variable> Named = findVariable(&Op);
    if (!Named || !Named->isPerTurn())
      continue;
    auto Read = dyn_cast<ReadOp>(Op);
    Value Each = Read ? Op.getResult(0) : Op.getOperand(0);
    int64_t Count = countOf(Each), Gap = countGap(Each);
    if (Gap == 0)
      continue;
    Pad(Read ? getOperandFor(Read) : Op.getOpOperand(0), Read ? Times : 1,
        Count, Gap);
    Unpad(Read ? Each : getResultFor(cast<WriteOp>(Op)), Read ? 1 : Times,
          Count, Gap);
  }
}

/// Whether what computes \p Use can put it anywhere, and cannot take a copy in.
static bool isOwn(OpOperand &Use) {
  Operation *Source = Use.get().getDefiningOp(), *User = Use.getOwner();
  if (!Use.get().hasOneUse())
    return false;
  if (auto Gather = dyn_cast<CollectiveOp>(Source))
    return Gather.getKind() == Collective::AllGather && isa<WriteOp>(User) &&
           !findVariable(User);
  if (isa<LoopOp>(Source))
    return isCommand(User);
  auto Kernel = dyn_cast<Anchor>(Source);
  return Kernel && llvm::is_contained({Skeleton::Library, Skeleton::Scatter},
                                      Kernel.getSkeleton());
}

/// The operands of \p Op whose memory it changes, or chooses.
static MutableArrayRef<OpOperand> findPlaced(Operation &Op) {
  size_t Count = isa<WriteOp>(Op) ? 1 : 0;
  if (auto Loop = dyn_cast<LoopOp>(Op))
    Count = Loop.getCarried().size();
  // A gather needs only some kernel between it and another collective.
  if (auto Each = dyn_cast<CollectiveOp>(Op))
    Count = Each.getKind() != Collective::AllGather ||
            Each.getInput().getDefiningOp<CollectiveOp>();
  return Op.getOpOperands().take_front(Count);
}

/// A copy joins the kernel that computes its operand wherever it can, and then
/// costs nothing. Where it cannot, it is needed.
static void addCopies(Block &Graph) {
  OpBuilder B(Graph.getParentOp());
  for (Operation &Op : Graph) {
    SmallVector<WriteOp> Nexts;
    if (auto Loop = dyn_cast<LoopOp>(Op))
      Nexts = getWrites(Loop);
    for (OpOperand &Use : findPlaced(Op)) {
      if (isOwn(Use))
        continue;
      B.setInsertionPointAfterValue(Use.get());
      // What is only filled in need not take memory before it is used.
      if (isCommand(&Op) && Use.get().getDefiningOp()->getNumOperands() == 0)
        B.setInsertionPoint(&Op);
      Value Old = Use.get();
      // Reports name a carried value after what the turns make of it.
      Location Loc = Nexts.empty()
                         ? Op.getLoc()
                         : Nexts[Use.getOperandNumber()].getValue().getLoc();
      auto Copy = CopyOp::create(B, Loc, Old);
      Use.set(Copy);
      // What a turn stacks stays where it is, so the turn can read it there.
      if (findVariable(&Op).value_or(Variable()).Is == Variable::Stacked &&
          Old.getDefiningOp()->getNumOperands() != 0)
        Old.replaceUsesWithIf(Copy, [&](OpOperand &Other) {
          return !isa<CopyOp, WriteOp>(Other.getOwner());
        });
    }
  }
}

void giveStorage(ModuleOp Module) {
  Module.walk(&alignSlices);
  Module.walk([](Operation *Op) {
    if (isCommand(Op) || findVariable(Op))
      for (OpOperand &Use : Op->getOpOperands())
        Use.set(View::dense(Use.get()).Base);
  });
  eraseDeadOps(Module);
  for (Block *Graph : listGraphs(Module))
    addCopies(*Graph);
}

} // namespace ingot
