#include "frontend/builtins/Probabilities.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// The op that computed the elements which \p V only rearranges.
static Operation *findMaker(Value V) { return skipCopies(V).getDefiningOp(); }

/// What \p Op averages, if it is a sum over its count.
static Value findAveraged(DivOp Op) {
  Operation *Sum = findMaker(Op.getLhs());
  if (!isa_and_present<ReduceOp>(Sum))
    return {};
  int64_t Count = countOf(Sum->getOperand(0)) / countOf(Sum->getResult(0));
  return getConstant(Op.getRhs()) == static_cast<double>(Count)
             ? Sum->getOperand(0)
             : Value();
}

/// Values such that \p Op gives probabilities if they all are, or else none.
static SmallVector<Value> findIngredients(Operation *Op) {
  // What guards a logarithm against 0.
  constexpr double GreatestEpsilon = 1e-3;
  if (isa<ConcatOp, MaximumOp, MinimumOp, MulOp>(Op))
    return Op->getOperands();
  if (isa<SelectOp>(Op))
    return Op->getOperands().drop_front();
  if (isa<SubOp>(Op) && getConstant(Op->getOperand(0)) == 1.0)
    return Op->getOperands();
  if (isa<AddOp>(Op) && llvm::any_of(Op->getOperands(), [](Value Term) {
        return getConstant(Term).value_or(1) <= GreatestEpsilon;
      }))
    return Op->getOperands();
  if (auto Reduce = dyn_cast<ReduceOp>(Op);
      Reduce && Reduce.getKind() != Reduction::Sum)
    return {Reduce.getInput()};
  if (auto Quotient = dyn_cast<DivOp>(Op))
    if (Value Terms = findAveraged(Quotient))
      return {Terms};
  return {};
}

/// The function whose result \p Op itself is, under any name.
static StringRef nameSquashing(Operation *Op) {
  if (isa<SigmoidOp>(Op))
    return "sigmoid";
  bool IsSoftmax = isa<SoftmaxOp>(Op) ||
                   (isa<ExpOp>(Op) && isa_and_present<LogSoftmaxOp>(
                                          findMaker(Op->getOperand(0))));
  return IsSoftmax ? "softmax" : "";
}

StringRef findSquashing(Value V) {
  StringRef Found;
  llvm::SetVector<Value> Reached;
  Reached.insert(V);
  for (size_t Visited = 0; Visited < Reached.size(); ++Visited) {
    Operation *Op = findMaker(Reached[Visited]);
    if (!Op)
      return "";
    if (std::optional<double> Bound = getConstant(Op->getResult(0));
        Bound && *Bound >= 0 && *Bound <= 1)
      continue;
    if (StringRef Name = nameSquashing(Op); !Name.empty()) {
      Found = Name;
      continue;
    }
    SmallVector<Value> Ingredients = findIngredients(Op);
    if (Ingredients.empty())
      return "";
    Reached.insert_range(Ingredients);
  }
  return Found;
}

StringRef findLoggedSquashing(Value V) {
  Operation *Op = findMaker(V);
  if (isa_and_present<LogOp>(Op))
    return findSquashing(Op->getOperand(0));
  return isa_and_present<LogSoftmaxOp>(Op) ? "softmax" : "";
}

} // namespace ingot::frontend
