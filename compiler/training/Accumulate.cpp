/// \file
/// Gradient accumulation: a grad op's parts become runs of one entry.

#include "compiler/support/Remarks.h"
#include "compiler/training/Passes.h"
#include "compiler/training/Stages.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_ACCUMULATEPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("accumulate");

namespace {

class Accumulator {
public:
  Accumulator(Globals &Known, GradOp Whole)
      : Known(Known), Whole(Whole), Step(Whole->getParentOfType<EntryOp>()),
        Setup(addStageBefore(Step)), Loop(addStageBefore(Step)),
        Before(Whole.getLoc(), Whole.getContext()), Each(Before),
        After(Whole.getLoc(), Whole.getOperation()) {
    Before.setInsertionPointToEnd(Setup.getBody());
    Each.setInsertionPointToEnd(Loop.getBody());
  }

  void run();

private:
  GlobalOp addZeros(RankedTensorType Held);
  GradOp copyOnePart();
  Value merge(Merge Kind, Value Part);

  Globals &Known;
  GradOp Whole;
  EntryOp Step, Setup, Loop;
  nn::Builder Before, Each, After;
  /// Whether an earlier part had a fault.
  Value HasFailed;
};

} // namespace

GlobalOp Accumulator::addZeros(RankedTensorType Held) {
  GlobalOp Global = Known.addCarried(Held, Before.getLoc());
  Globals::write(Before, Global,
                 Before.constant(0, Held.getElementType(), Held.getShape()));
  return Global;
}

GradOp Accumulator::copyOnePart() {
  GlobalOp Counter = addZeros(RankedTensorType::get({}, Each.getI64Type()));
  Expr Number = Globals::read(Each, Counter);
  Globals::write(Each, Counter, Number + 1.0);

  IRMapping Twins;
  copyBackwardSlice(Each, getInputs(Whole), Twins);
  auto One = cast<GradOp>(Each.clone(*Whole, Twins));
  One.setParts(1);
  One.removeMergesAttr();
  for (PartOp Part : llvm::make_early_inc_range(One.getOps<PartOp>())) {
    Part.replaceAllUsesWith(Number);
    Part.erase();
  }
  return One;
}

/// Gives the value over all parts, in the step's last entry.
Value Accumulator::merge(Merge Kind, Value Part) {
  ArrayRef<int64_t> Sizes = shapeOf(Part);
  Type Element = elementOf(Part);
  if (Kind == Merge::Same) {
    GlobalOp Last = Known.addCarried(typeOf(Part), Each.getLoc());
    Globals::write(Each, Last, Part);
    return Globals::read(After, Last, Sizes);
  }
  if (Kind == Merge::Fault) {
    GlobalOp First = addZeros(typeOf(Part));
    Expr Old = Globals::read(Each, First, Sizes);
    if (!HasFailed)
      HasFailed = Each.compare(Predicate::Ne, Old, 0.0);
    Globals::write(Each, First, Each.select(HasFailed, Old, Part));
    return Globals::read(After, First, Sizes);
  }
  Type Wide = getSumType(Element);
  GlobalOp Sum = addZeros(typeOf(Part).clone(Wide));
  Globals::write(Each, Sum,
                 Globals::read(Each, Sum, Sizes) + Each.convert(Part, Wide));
  Expr Total = Globals::read(After, Sum, Sizes);
  return Kind == Merge::Mean ? getMean(Total, Whole.getParts(), Element)
                             : After.convert(Total, Element);
}

void Accumulator::run() {
  hoist(Known, getInputs(Whole), Setup);
  Loop.setTimes(Whole.getParts());
  GradOp One = copyOnePart();
  for (OpResult Result : Whole.getResults()) {
    unsigned Number = Result.getResultNumber(),
             Others = Whole.getYielded().size();
    Location Loc =
        Number < Others
            ? One.getBody()->getTerminator()->getOperand(Number).getLoc()
            : Whole.getParameters()[Number - Others].getLoc();
    for (nn::Builder *B : {&Before, &Each, &After})
      B->setLoc(Loc);
    Result.replaceAllUsesWith(
        merge(Whole.getMerge(Result), One.getResult(Number)));
  }
  if (!Whole.getParameters().empty())
    Remark.decided(Whole.getLoc(),
                   "a step runs {0} micro-batches, adds up their gradients in "
                   "f32 and updates once",
                   Whole.getParts());
  eraseDeadOps(Step);
}

namespace {
struct Accumulate : impl::AccumulatePassBase<Accumulate> {
  void runOnOperation() override {
    EntryOp Step = findLastStage(getOperation());
    if (!Step)
      return;
    Globals Known(getOperation());
    auto IsSplit = [](GradOp Grad) { return Grad.getParts() > 1; };
    for (auto Grads = Step.getOps<GradOp>(); llvm::any_of(Grads, IsSplit);
         Grads = Step.getOps<GradOp>())
      Accumulator(Known, *llvm::find_if(Grads, IsSplit)).run();
  }
};
} // namespace

} // namespace ingot
