/// \file
/// Gradient accumulation: a grad op's parts become the turns of a loop.

#include "compiler/support/Remarks.h"
#include "compiler/training/Passes.h"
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

/// Runs the part \p Number of \p Whole, and merges each of \p Wanted, its
/// results, with \p Totals, which are those of the parts before it.
static SmallVector<Value> addPart(nn::Builder &B, GradOp Whole, Value Number,
                                  ArrayRef<OpResult> Wanted,
                                  ValueRange Totals) {
  auto One = cast<GradOp>(B.clone(*Whole));
  One.setParts(1);
  One.removeMergesAttr();
  for (PartOp Part : llvm::make_early_inc_range(One.getOps<PartOp>())) {
    Part.replaceAllUsesWith(Number);
    Part.erase();
  }
  SmallVector<Value> Next;
  Value HasFailed;
  for (auto [Result, Total] : llvm::zip_equal(Wanted, Totals)) {
    B.setLoc(locate(Whole, Result));
    Value Own = One.getResult(Result.getResultNumber());
    Merge Kind = Whole.getMerge(Result);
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

static void accumulate(GradOp Whole) {
  // A loop is given the globals that it needs.
  for (ReadOp Read : llvm::make_early_inc_range(Whole.getOps<ReadOp>()))
    Read->moveBefore(Whole);
  // With the last part outside, a sum is sent as soon as it is complete.
  bool Peels = !Whole.getParameters().empty() &&
               llvm::any_of(Whole->getUsers(), llvm::IsaPred<CollectiveOp>);
  int64_t Turns = Whole.getParts() - (Peels ? 1 : 0);
  nn::Builder B(Whole.getLoc(), Whole.getOperation());
  LoopBuilder Each(Whole.getLoc(), Turns, /*Reverse=*/false, /*Lean=*/true);
  // A counter leaves all slices in place, so that all turns run the same
  // commands.
  Expr Number = Each.carry(B.integer(0, B.getI64Type()));
  Each.setNext(Number, Number + 1.0);

  SmallVector<OpResult> Wanted;
  SmallVector<Value> Totals;
  for (OpResult Result : Whole.getResults()) {
    Merge Kind = Whole.getMerge(Result);
    if (Result.use_empty() && Kind != Merge::Fault)
      continue;
    Wanted.push_back(Result);
    B.setLoc(locate(Whole, Result));
    Each.setLoc(B.getLoc());
    Type Element = elementOf(Result);
    Totals.push_back(Each.carry(
        B.constant(0, Kind == Merge::Sum ? getSumType(Element) : Element,
                   shapeOf(Result))));
  }
  for (auto [Old, Next] :
       llvm::zip_equal(Totals, addPart(Each, Whole, Number, Wanted, Totals)))
    Each.setNext(Old, Next);
  Each.finish(B);
  for (Value &Total : Totals)
    Total = Each.getLast(Total);
  if (Peels)
    Totals = addPart(B, Whole, Each.getLast(Number), Wanted, Totals);
  for (auto [Result, Total] : llvm::zip_equal(Wanted, Totals))
    Result.replaceAllUsesWith(B.convert(Total, elementOf(Result)));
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
          accumulate(Grad);
  }
};
} // namespace

} // namespace ingot
