#include "compiler/precision/Rounding.h"

#include "compiler/precision/Classes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

static bool takesRounded(Operation &Op, const Origins &From) {
  return From.isLowered(&Op) ||
         getPrecisionClass(&Op) == PrecisionClass::Statistic;
}

static bool givesFloatIn(Operation &Op, const DenseSet<Value> &Values) {
  return llvm::any_of(Op.getResults(), [&](Value Result) {
    return isa<FloatType>(elementOf(Result)) && Values.contains(Result);
  });
}

/// In training only the loss counts, so that a metric changes nothing in it.
static DenseSet<Operation *> findExact(Block &Forward, const Origins &From) {
  DenseSet<Value> Final;
  if (auto Grad = dyn_cast<GradOp>(Forward.getParentOp()))
    Final.insert_range(Forward.getTerminator()->getOperands().take_front(
        Grad.getSeeds().size()));
  for (auto Write : Forward.getOps<WriteOp>())
    Final.insert(Write.getValue());
  DenseSet<Operation *> Exact;
  for (Operation &Op : llvm::reverse(Forward)) {
    if (takesRounded(Op, From) || !givesFloatIn(Op, Final))
      continue;
    Exact.insert(&Op);
    Final.insert_range(Op.getOperands());
  }
  return Exact;
}

/// The values that go on to a lowered matmul or to a softmax or the like, by
/// way of no op in \p Exact.
static DenseSet<Value> findHidden(Block &Forward, const Origins &From,
                                  const DenseSet<Operation *> &Exact) {
  DenseSet<Value> Hidden;
  for (Operation &Op : llvm::reverse(Forward))
    if (takesRounded(Op, From) ||
        (!Exact.contains(&Op) && givesFloatIn(Op, Hidden)))
      Hidden.insert_range(Op.getOperands());
  return Hidden;
}

/// Whether \p Op, the only user of \p Sum, should see it before it is rounded.
static bool continues(Operation *Op, Value Sum, const Origins &From) {
  PrecisionClass Class = getPrecisionClass(Op);
  if (Class == PrecisionClass::Layout)
    return countOf(Op->getResult(0)) == countOf(Sum) &&
           cast<Inlinable>(Op).getRepeat(0) == 1;
  if (Class != PrecisionClass::Sum)
    return Class == PrecisionClass::Rectifier;
  Origin Other = From[Op->getOperand(Op->getOperand(0) == Sum ? 1 : 0)];
  bool IsBias = Other.Learned && !Other.Varies;
  return (IsBias || Other.Rounded) && !Other.Huge;
}

static Value followEpilogue(Value Sum, const Origins &From) {
  while (Sum.hasOneUse() && continues(*Sum.user_begin(), Sum, From)) {
    Operation *Next = *Sum.user_begin();
    Sum = Next->getResult(0);
    if (getPrecisionClass(Next) == PrecisionClass::Rectifier)
      break;
  }
  return Sum;
}

/// A sum of layers' outputs from which several branches start.
static bool isResidual(Operation &Op, const Origins &From) {
  if (getPrecisionClass(&Op) != PrecisionClass::Sum)
    return false;
  Value Sum = Op.getResult(0);
  return From[Sum].Rounded && !From[Sum].Huge && elementOf(Sum).isF32() &&
         !llvm::all_equal(Sum.getUsers()) &&
         llvm::all_of(Op.getOperands(),
                      [&](Value Term) { return From[Term].Learned; });
}

Roundings ingot::findRoundings(Block &Forward, const Origins &From) {
  llvm::SetVector<Value> Stored;
  for (Operation &Op : Forward) {
    if (getPrecisionClass(&Op) == PrecisionClass::Matmul && From.isLowered(&Op))
      Stored.insert(followEpilogue(Op.getResult(0), From));
    else if (isResidual(Op, From))
      Stored.insert(Op.getResult(0));
  }
  DenseSet<Operation *> Exact = findExact(Forward, From);
  DenseSet<Value> Hidden = findHidden(Forward, From, Exact);
  Stored.remove_if([&](Value V) { return !Hidden.contains(V); });
  return {Stored.takeVector(), std::move(Exact)};
}
