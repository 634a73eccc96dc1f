/// \file
/// What one part computes of a user's own derivative.

#include "compiler/training/step/Partition.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

bool Partition::canDivide(CustomGradientOp Op) {
  auto StrideOf = [&](Value V) { return Batch.get(V).Stride; };
  // Each part has only a term of the gradient of what all of them hold.
  if (StrideOf(Op) == 0)
    return Op.isLinear();

  // What follows from the gradient must be each sample's own, or a sum of
  // those.
  DenseSet<Value> Following{Op.getIncoming()};
  auto Follows = [&](Value V) { return Following.contains(V); };
  auto IsSum = [&](Value V) { return Follows(V) && StrideOf(V) == 0; };
  for (Operation *Each : Op.getRule()) {
    if (llvm::none_of(Each->getOperands(), Follows))
      continue;
    OpResult Result = Each->getResult(0);
    std::optional<Passage> Through =
        StrideOf(Result) == 0 ? findReduction(Each)
                              : followAxis(Result, Batch.axisOf(Result));
    if (llvm::any_of(Each->getOperands(), IsSum)
            ? !isLinear(Each)
            : !Through || !Batch.agrees(Each, *Through) ||
                  Through->Reduces.value_or(Reduction::Sum) != Reduction::Sum)
      return false;
    Following.insert_range(Each->getResults());
  }
  return llvm::equal(
      Op.getInputs(), Op.getGradients(), [&](Value Input, Value Gradient) {
        return !Follows(Gradient) || StrideOf(Input) == StrideOf(Gradient);
      });
}

Value Partition::buildLocalRule(CustomGradientOp Op) {
  Shape Forms(llvm::map_range(Op->getOperands(),
                              [&](Value V) { return Batch.get(V).Stride; }));
  // Training refuses such a rule, and nothing else has a use for it.
  if (!canDivide(Op))
    return need(Op.getOutput(), Forms.front());
  size_t Inputs = Op.getInputs().size(), First = Forms.size() - Inputs;
  for (size_t Number : llvm::seq(First, Forms.size()))
    Forms[Number] =
        Forms[Number - Inputs] == Whole ? Partial : Forms[Number - Inputs];
  SmallVector<Value> Operands;
  if (!needAll(Op->getOperands(), Forms, Operands))
    return {};
  // A rule need not give 0 for the 0 that padding gets.
  for (size_t Number : llvm::seq(First, Forms.size()))
    if (Value &Gradient = Operands[Number];
        Own.Real && Forms[Number] != Partial)
      Gradient = B.select(
          maskRows(B, Gradient, {Forms[Number], LocalUnits}, inUnits(Own.Real)),
          Gradient, 0.0);
  return B.cloneOn(Op, Operands, Operands.front().getType());
}

/// No part may take its own rows within the rule, since each has another term
/// of the gradient.
Value Partition::buildWholeRule(CustomGradientOp Op) {
  llvm::SetVector<Operation *> Rule;
  Rule.insert(Op.getIncoming().getDefiningOp());
  Rule.insert_range(Op.getRule());
  Rule.insert(Op);
  SmallVector<Value> Outside, Operands;
  for (Operation *Each : Rule)
    for (Value Operand : Each->getOperands())
      if (!Rule.contains(Operand.getDefiningOp()))
        Outside.push_back(Operand);
  if (!needAll(Outside, Shape(Outside.size(), Whole), Operands))
    return {};
  IRMapping Copies;
  Copies.map(Outside, Operands);
  for (Operation *Each : Rule)
    B.clone(*Each, Copies);
  return Copies.lookup(Op.getResult());
}

} // namespace ingot::step
