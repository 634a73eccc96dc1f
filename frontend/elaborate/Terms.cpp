/// \file
/// `minimize` and `metric`.

#include "dialects/nn/Slices.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

std::string Elaborator::nameMetric(Span Name) const {
  std::string Path = Paths.qualify(Name.text());
  checkPath(Path, Name);
  if (Path == "loss" || Path == "samples")
    fail(Name, "every run reports '{0}' already; give the metric another name",
         Path);
  for (const Term &Earlier : Found.Terms)
    if (Earlier.Name == Path)
      failRepeated(Name, "the metric '" + Path + "'", Earlier.Where);
  return Path;
}

void Elaborator::weigh(Value Losses, Value By, Span Where) {
  refuseInLoop("a loss with class weights", Where);
  Weights[Losses] = By;
}

/// It looks through sums, scalar factors and rearrangements.
SmallVector<std::pair<Value, Value>> Elaborator::splitByWeights(Value Values,
                                                                Span Where) {
  auto Level = descend(Where);
  using namespace nn;
  Operation *Op = Values.getDefiningOp();
  auto IsWeighted = [&](Operation *Each) {
    return Weights.contains(Each->getResult(0));
  };
  if (Weights.empty() || Weights.contains(Values) ||
      llvm::none_of(findBackwardSlice(Values), IsWeighted))
    return {{Values, Weights.lookup(Values)}};
  auto IsScalar = [&](Value V) {
    return getConstant(V) || countOf(skipCopies(V)) == 1;
  };
  unsigned Scaled = isa<MulOp>(Op) && IsScalar(Op->getOperand(0)) ? 1 : 0;
  bool Scales = isa<MulOp, DivOp>(Op) && IsScalar(Op->getOperand(1 - Scaled));
  bool Moves = isa<ReshapeOp, TransposeOp, SliceOp, BroadcastOp>(Op);
  if (!Scales && !Moves &&
      !isa<AddOp, SubOp, NegOp, CastOp, DetachOp, BarrierOp>(Op))
    return {{Values, {}}};

  SmallVector<std::pair<Value, Value>> Terms;
  for (OpOperand &Use :
       Op->getOpOperands().slice(Scaled, Scales ? 1 : Op->getNumOperands()))
    for (auto [Own, By] : splitByWeights(Use.get(), Where)) {
      SmallVector<Value> Operands(Op->getOperands());
      if (isa<AddOp, SubOp>(Op))
        llvm::fill(Operands, B.constantLike(0, Own));
      Operands[Use.getOperandNumber()] = Own;
      Terms.emplace_back(
          B.cloneOn(Op, Operands, Values.getType()),
          By && Moves ? B.cloneOn(Op, By, typeOf(Values).clone(elementOf(By)))
                      : By);
    }
  if (llvm::none_of(llvm::make_second_range(Terms),
                    [](Value By) { return By != nullptr; }))
    return {{Values, {}}};
  return Terms;
}

void Elaborator::run(const ast::Term &Node, Span Where) {
  requirePurpose({Purpose::Model}, "'" + Where.text() + "'", Where);
  refuseInLoop("'" + Where.text() + "'", Where);
  Argument Written = evaluate(*Node.Value), Kept;
  Value Values = toTensor(*this, Written, B.getF32Type());
  Value Mask;
  if (Node.Mask) {
    Kept = evaluate(*Node.Mask);
    Mask = toBooleans(*this, Kept);
    if (!nn::broadcastsTo(nn::shapeOf(Mask), nn::shapeOf(Values)))
      fail(Node.Mask->Where,
           "the mask's shape {0} does not broadcast to that of the values, {1}",
           printShape(Mask), printShape(Values));
  }
  Term Line{
      Node.Name ? nameMetric(*Node.Name) : "", Values,           Mask, Where,
      Node.Mask ? Node.Mask->Where : Where,    currentLocation()};
  SmallVector<CallTrace::Operand> Traced{{"x", Written.Value},
                                         {"where", Kept.Value}};
  if (Node.Globs) {
    Argument Given = evaluate(*Node.Globs);
    ArrayRef<Object> All =
        Given.Value.list() ? Given.asList() : ArrayRef(Given.Value);
    if (All.empty() || All.size() > limits::Globs)
      fail(Given.Where, "'for' takes from 1 to {0} globs", limits::Globs);
    for (const Object &Each : All)
      Line.Globs.push_back(Globs.emplace_back(Given.with(Each)).asString());
    Traced.emplace_back("for", makeList(All.vec(), Where));
  }
  if (Trace)
    Line.From = Trace->add("term", Traced);

  auto Parts = splitByWeights(Values, Where);
  if (Node.Name && Parts.size() > 1)
    fail(Written.Where, "the mean of a loss with class weights divides by "
                        "those, so it needs a metric of its own");
  for (auto Part : Parts) {
    if (Found.Terms.size() == limits::Terms)
      fail(Where, "a model may have at most {0} 'minimize' and 'metric' lines",
           limits::Terms);
    std::tie(Line.Values, Line.Weights) = Part;
    Found.Terms.push_back(Line);
  }
}

} // namespace ingot::frontend
