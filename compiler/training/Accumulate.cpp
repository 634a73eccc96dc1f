/// \file
/// Gradient accumulation: a grad op's parts become the turns of a loop.

#include "compiler/support/Remarks.h"
#include "compiler/training/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_ACCUMULATEPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("accumulate");

static Location locate(GradOp Whole, OpResult Result) {
  unsigned Number = Result.getResultNumber(),
           Others = Whole.getYielded().size();
  return Number < Others
             ? Whole.getBody()->getTerminator()->getOperand(Number).getLoc()
             : Whole.getParameters()[Number - Others].getLoc();
}

namespace {
/// A result of the grad op that the parts add up.
struct Term {
  OpResult Result;
  /// The ops that pad and scatter it, if each part does so before it adds.
  SmallVector<Operation *> Scatter = {};

  Value total() const {
    return Scatter.empty() ? Result : Scatter.back()->getResult(0);
  }
};
} // namespace

static SmallVector<Operation *> findScatter(Value Gradient) {
  SmallVector<Operation *> Ops;
  for (Value Next = Gradient; Next.hasOneUse();
       Next = Ops.back()->getResult(0)) {
    Ops.push_back(*Next.user_begin());
    if (auto Sum = dyn_cast<CollectiveOp>(Ops.back());
        Sum && Sum.getKind() == Collective::ReduceScatter)
      return Ops;
    if (!isa<ReshapeOp, ConcatOp>(Ops.back()))
      break;
  }
  return {};
}

/// Does to \p Own, of one part, what \p Like does to the whole.
static Value scatter(nn::Builder &B, const Term &Like, Value Own) {
  IRMapping Copies;
  Copies.map(Like.Result, Own);
  for (Operation *Op : Like.Scatter) {
    for (Value Operand : Op->getOperands())
      if (auto Padding = Operand.getDefiningOp<ConstantOp>())
        B.clone(*Padding, Copies);
    Own = B.clone(*Op, Copies)->getResult(0);
  }
  return Own;
}

/// Runs the part \p Number of \p Whole, and merges each of \p Wanted with
/// \p Totals, which are those of the parts before it.
static SmallVector<Value> addPart(nn::Builder &B, GradOp Whole, Value Number,
                                  ArrayRef<Term> Wanted, ValueRange Totals) {
  auto One = cast<GradOp>(B.clone(*Whole));
  One.setParts(1);
  One.removeMergesAttr();
  for (PartOp Part : llvm::make_early_inc_range(One.getOps<PartOp>())) {
    Part.replaceAllUsesWith(Number);
    Part.erase();
  }
  SmallVector<Value> Next;
  Value HasFailed;
  // All exchanges come first, so that they are neighbours.
  auto Owns = llvm::map_to_vector(Wanted, [&](const Term &Each) {
    return scatter(B, Each, One.getResult(Each.Result.getResultNumber()));
  });
  for (auto [Each, Own, Total] : llvm::zip_equal(Wanted, Owns, Totals)) {
    B.setLoc(locate(Whole, Each.Result));
    Merge Kind = Whole.getMerge(Each.Result);
    if (Kind == Merge::Fault && !HasFailed)
      HasFailed = B.compare(Predicate::Ne, Total, 0.0);
    if (Kind == Merge::Fault)
      Own = B.select(HasFailed, Total, Own);
    else if (Kind == Merge::Sum)
      Own = B(Total) + B.convert(Own, elementOf(Total));
    Next.push_back(Own);
  }
  return Next;
}

static void accumulate(GradOp Whole, exec::SettingsOp Settings) {
  bool Scatters = Settings && Settings.shards(Sharding::Full);
  // A loop is given the globals that it needs.
  for (ReadOp Read : llvm::make_early_inc_range(Whole.getOps<ReadOp>()))
    Read->moveBefore(Whole);
  // With the last part outside, a sum is sent as soon as it is complete.
  bool Peels = !Scatters && !Whole.getParameters().empty() &&
               llvm::any_of(Whole->getUsers(), llvm::IsaPred<CollectiveOp>);
  int64_t Turns = Whole.getParts() - (Peels ? 1 : 0);
  nn::Builder B(Whole.getLoc(), Whole.getOperation());
  LoopBuilder Each(Whole.getLoc(), Turns, /*Reverse=*/false, /*Lean=*/true);
  // A counter leaves all slices in place, so that all turns run the same
  // commands.
  Expr Number = Each.carry(B.integer(0, B.getI64Type()));
  Each.setNext(Number, Number + 1.0);

  SmallVector<Term> Wanted;
  SmallVector<Value> Totals;
  for (OpResult Result : Whole.getResults()) {
    Merge Kind = Whole.getMerge(Result);
    if (Result.use_empty() && Kind != Merge::Fault)
      continue;
    Wanted.push_back({Result});
    if (Scatters)
      Wanted.back().Scatter = findScatter(Result);
    B.setLoc(locate(Whole, Result));
    Each.setLoc(B.getLoc());
    Type Element = elementOf(Result);
    Totals.push_back(Each.carry(
        B.constant(0, Kind == Merge::Sum ? getSumType(Element) : Element,
                   shapeOf(Wanted.back().total()))));
  }
  for (auto [Old, Next] :
       llvm::zip_equal(Totals, addPart(Each, Whole, Number, Wanted, Totals)))
    Each.setNext(Old, Next);
  Each.finish(B).setStreams(Settings && Settings.streams());
  for (Value &Total : Totals)
    Total = Each.getLast(Total);
  if (Peels)
    Totals = addPart(B, Whole, Each.getLast(Number), Wanted, Totals);
  for (auto [Sum, Total] : llvm::zip_equal(Wanted, Totals)) {
    Sum.total().replaceAllUsesWith(B.convert(Total, elementOf(Sum.Result)));
    for (Operation *Op : llvm::reverse(Sum.Scatter))
      Op->erase();
  }
  if (!Whole.getParameters().empty() && isInStep(Whole))
    Remark.decided(Whole.getLoc(),
                   "a step runs {0} micro-batches, adds up their gradients in "
                   "f32 and updates once",
                   Whole.getParts());
  Whole.erase();
}

namespace {
struct Accumulate : impl::AccumulatePassBase<Accumulate> {
  void runOnOperation() override {
    for (auto Entry : getOperation().getOps<EntryOp>())
      for (GradOp Grad : llvm::to_vector(Entry.getOps<GradOp>()))
        if (Grad.getParts() > 1)
          accumulate(Grad, exec::SettingsOp::of(getOperation()));
  }
};
} // namespace

} // namespace ingot
