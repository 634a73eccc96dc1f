#include "compiler/precision/Rounding.h"

#include "compiler/precision/Classes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

/// The values that go on to a lowered product or to a softmax or the like. Any
/// other, such as a regression's prediction, leads straight to a loss.
static DenseSet<Value> findHidden(Block &Forward, const Origins &From) {
  DenseSet<Value> Hidden;
  for (Operation &Op : llvm::reverse(Forward))
    if (From.isLowered(&Op) ||
        getPrecisionClass(&Op) == PrecisionClass::Statistic ||
        llvm::any_of(Op.getResults(), [&](Value Result) {
          return isa<FloatType>(elementOf(Result)) && Hidden.contains(Result);
        }))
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

SmallVector<Value> ingot::findStoredActivations(Block &Forward,
                                                const Origins &From) {
  llvm::SetVector<Value> Stored;
  for (Operation &Op : Forward) {
    if (getPrecisionClass(&Op) == PrecisionClass::Product &&
        From.isLowered(&Op))
      Stored.insert(followEpilogue(Op.getResult(0), From));
    else if (isResidual(Op, From))
      Stored.insert(Op.getResult(0));
  }
  DenseSet<Value> Hidden = findHidden(Forward, From);
  return llvm::filter_to_vector(Stored,
                                [&](Value V) { return Hidden.contains(V); });
}
