/// \file
/// What each op does to each axis.

#include "dialects/nn/Ops.h"

#include <numeric>

using namespace mlir;

namespace ingot::nn {

static constexpr int64_t Mixed = AxisRule::Mixed;

/// \p Count factors, from \p First on.
static Shape number(int64_t Count, int64_t First = 0) {
  return llvm::to_vector<4>(llvm::seq(First, First + Count));
}

static Shape join(Shape Front, ArrayRef<int64_t> Back) {
  llvm::append_range(Front, Back);
  return Front;
}

/// Factors for the first \p Kept axes of \p V. The others mix.
static Shape numberLeading(Value V, int64_t Kept) {
  return join(number(Kept), Shape(rankOf(V) - Kept, Mixed));
}

/// For an op that keeps the first \p Kept axes of all its tensors.
static AxisRule keepLeading(Operation *Op, int64_t Kept) {
  AxisRule Rule;
  for (Value Operand : Op->getOperands())
    Rule.Operands.push_back(numberLeading(Operand, Kept));
  for (Value Result : Op->getResults())
    Rule.Results.push_back(numberLeading(Result, Kept));
  return Rule;
}

static AxisRule keepAllButLast(Operation *Op) {
  return keepLeading(Op, rankOf(Op->getOperand(0)) - 1);
}

/// Images come first, and the weight is the same for all.
static AxisRule keepImages(Operation *Op) {
  AxisRule Rule = keepLeading(Op, 1);
  Rule.Operands[1][0] = Mixed;
  return Rule;
}

AxisRule BroadcastOp::getAxisRule() {
  AxisRule Rule = keepLeading(*this, rankOf(getInput()));
  for (int64_t Axis : llvm::seq(rankOf(getInput())))
    if (shapeOf(getInput())[Axis] != getType().getDimSize(Axis))
      Rule.Operands[0][Axis] = Mixed;
  return Rule;
}

AxisRule TransposeOp::getAxisRule() {
  return {{number(rankOf(getInput()))}, {Shape(getPermutation())}};
}

/// Places along \p Axis shift by multiples of \p Period.
static AxisRule shift(Operation *Op, int64_t Axis, int64_t Period) {
  AxisRule Rule = keepLeading(Op, rankOf(Op->getResult(0)));
  Rule.Shifted = Axis;
  Rule.Period = Period;
  for (Value Operand : Op->getOperands())
    Rule.Period = std::gcd(Rule.Period, shapeOf(Operand)[Axis]);
  return Rule;
}

AxisRule SliceOp::getAxisRule() {
  return shift(*this, getAxis(),
               getStride() == 1 ? std::gcd(getStart(), getSize()) : 1);
}

AxisRule ConcatOp::getAxisRule() { return shift(*this, getAxis(), 0); }

/// For a lookup in \p Table, of whose axes the first \p Shared are those of the
/// indices, and the next is the one that they index.
static AxisRule lookUp(Value Table, Value Indices, int64_t Shared) {
  Shape Own = number(rankOf(Indices));
  Shape Row = number(rankOf(Table) - Shared - 1, rankOf(Indices));
  return {{join(join(number(Shared), Mixed), Row), Own}, {join(Own, Row)}};
}

AxisRule GatherOp::getAxisRule() { return lookUp(getTable(), getIndices(), 0); }

AxisRule PickOp::getAxisRule() { return lookUp(getTables(), getIndices(), 1); }

AxisRule ScatterAddOp::getAxisRule() {
  AxisRule Rule = lookUp(getResult(), getIndices(), 0);
  std::swap(Rule.Operands[0], Rule.Results[0]);
  return Rule;
}

AxisRule PickGradOp::getAxisRule() {
  AxisRule Rule = lookUp(getResult(), getIndices(), 1);
  std::swap(Rule.Operands[0], Rule.Results[0]);
  return Rule;
}

AxisRule CumsumOp::getAxisRule() {
  AxisRule Rule = keepLeading(*this, rankOf(getInput()));
  Rule.Operands[0][getAxis()] = Rule.Results[0][getAxis()] = Mixed;
  return Rule;
}

AxisRule ReduceOp::getAxisRule() {
  AxisRule Rule{{number(rankOf(getInput()))}, {{}}, getKind()};
  for (int64_t &Factor : Rule.Operands[0])
    if (!llvm::is_contained(getAxes(), Factor))
      Rule.Results[0].push_back(Factor);
    else if (getKind() == Reduction::ExpSum)
      Factor = Mixed;
  return Rule;
}

AxisRule MatmulOp::getAxisRule() {
  int64_t M = rankOf(getLhs()) - 2, N = M + 1, K = M + 2;
  return {{join(number(M), {M, K}), join(number(M), {K, N})}, {number(K)}};
}

AxisRule ExpertsOp::getAxisRule() {
  constexpr int64_t Row = 0, N = 1, K = 2;
  return {{{Row, K}, {Mixed, K, N}, {Row}}, {{Row, N}}};
}

AxisRule ExpertsGradOp::getAxisRule() {
  constexpr int64_t Row = 0, N = 1, K = 2;
  return {{{Row, K}, {Row, N}, {Row}}, {{Mixed, K, N}}};
}

AxisRule ArgsortOp::getAxisRule() { return keepAllButLast(*this); }
AxisRule SoftmaxOp::getAxisRule() { return keepAllButLast(*this); }
AxisRule LogSoftmaxOp::getAxisRule() { return keepAllButLast(*this); }
AxisRule ArgmaxOp::getAxisRule() { return keepAllButLast(*this); }
AxisRule NormalizeOp::getAxisRule() { return keepAllButLast(*this); }
AxisRule CrossEntropyOp::getAxisRule() { return keepAllButLast(*this); }

AxisRule AttentionOp::getAxisRule() {
  constexpr int64_t Batch = 0, Head = 1;
  // A causal query has to know its place.
  int64_t Query = getCausal() || getDocument() ? Mixed : 2;
  Shape Queries{Batch, Query, Head, Mixed}, Keys{Batch, Mixed, Head, Mixed};
  AxisRule Rule{{Queries, Keys, Keys}, {Queries, {Batch, Head, Query}}};
  for (OpOperand &Use : (*this)->getOpOperands().drop_front(3))
    Rule.Operands.push_back(isPerScore(Use) ? Shape{Batch, Head, Query, Mixed}
                                            : Shape{Batch, Mixed});
  return Rule;
}

AxisRule AttentionGradOp::getAxisRule() {
  AxisRule Rule = keepLeading(*this, 1);
  if (getPacked())
    Rule.Results[0][0] = Mixed;
  return Rule;
}

AxisRule OverlapAddOp::getAxisRule() { return keepLeading(*this, 1); }
AxisRule PatchesOp::getAxisRule() { return keepLeading(*this, 1); }
AxisRule ConvOp::getAxisRule() { return keepImages(*this); }
AxisRule ConvInputGradOp::getAxisRule() { return keepImages(*this); }

AxisRule ConvWeightGradOp::getAxisRule() {
  AxisRule Rule = keepLeading(*this, 1);
  Rule.Results[0][0] = Mixed;
  return Rule;
}

AxisRule FirstMaxOp::getAxisRule() {
  return keepLeading(*this, rankOf(getInput()) - 2);
}

} // namespace ingot::nn
