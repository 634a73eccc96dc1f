#include "compiler/training/step/Gradients.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

/// Holds a value of a region, and then the grad op's result for it.
struct Yielded {
  Value *Place;
  Merge Kind;
};

class Differentiator {
public:
  Differentiator(Assembly &Whole, EntryBuilder &B, Elaboration &Run,
                 Region &Forward)
      : Whole(Whole), Split(Whole.Chosen.Split), B(B), Run(Run),
        Forward(Forward), In(B.getLoc(), B.getContext()),
        Terms(Run.findings().Terms) {
    In.setInsertionPointToEnd(&Forward.front());
  }

  Differentiated run();

private:
  void findTrained();
  void tally();
  void countAhead();
  SmallVector<Value> makeSeeds();
  GradOp wrap(Region &Body, ArrayRef<Yielded> Values, ValueRange Weights,
              ValueRange Seeds);

  Assembly &Whole;
  const BatchSplit &Split;
  EntryBuilder &B;
  Elaboration &Run;
  Region &Forward;
  nn::Builder In;
  ArrayRef<Term> Terms;
  std::vector<Tally> Tallies;
  Differentiated Step;
};

} // namespace

/// The values through which a gradient of the loss flows.
static DenseSet<Value> findActive(Block &Graph, ArrayRef<Term> Terms) {
  DenseSet<Value> Active;
  for (const Term &Line : Terms)
    if (Line.Name.empty())
      Active.insert(Line.Values);
  for (Operation &Op : llvm::reverse(Graph))
    if (Active.contains(Op.getResult(0)) && !isa<DetachOp>(Op))
      for (Value Operand : Op.getOperands())
        if (!elementOf(Operand).isInteger())
          Active.insert(Operand);
  return Active;
}

void Differentiator::findTrained() {
  DenseSet<Value> Active = findActive(Forward.front(), Terms);
  for (const Slot &Each : Run.findings().Slots) {
    const Persistent &Tensor = *Each.Tensor;
    if (Tensor.Role != Role::Parameter)
      continue;
    B.setLoc(Tensor.Loc);
    if (Active.contains(Each.Old))
      Step.Parameters.push_back(
          {&Tensor, Each.Old, B.read(Tensor.symbol(), Tensor.Type), {}});
    else
      Whole.Source.warn(
          {Tensor.Where, "the loss has no gradient for '" + Tensor.Path +
                             "', so training leaves it unchanged"});
  }
  if (Step.Parameters.empty())
    Whole.Source.warn(
        {Whole.Source.modelBlock(), "this model trains no parameter"});
}

/// The sums and counts of one micro-batch.
void Differentiator::tally() {
  Type I64 = In.getI64Type();
  Value Real;
  if (Split.isPadded())
    Real = In.binary<MinimumOp>(In.integer(Split.Rows, I64) - Run.getFirstRow(),
                                In.integer(Split.MicroBatch, I64));
  for (const Term &Line : Terms) {
    In.setLoc(Line.Loc);
    Tallies.push_back(
        Real ? tallyRows(In, Run.batchAxis(), Line, Real)
             : Tally{sumKept(In, Line.Values, Line.Mask),
                     countKept(In, shapeOf(Line.Values), Line.Mask)});
  }
}

/// Replaces the counts of the loss with those of the whole batch. They are
/// known before any forward pass, so that they can seed every backward pass.
void Differentiator::countAhead() {
  Region Counting;
  OpBuilder Copier(B.getContext());
  Copier.setInsertionPointToEnd(Split.isSplit() ? &Counting.emplaceBlock()
                                                : B.getBlock());
  IRMapping Copies;
  SmallVector<Yielded> Counts;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    if (!Line.Name.empty())
      continue;
    if (!Line.Mask && !Split.isPadded()) {
      int64_t Parts = Split.batch() / Split.MicroBatch;
      B.setLoc(Line.Loc);
      Totals.Count = B.integer(Parts * countOf(Line.Values), B.getI64Type());
      continue;
    }
    auto Check = [&](Operation *Op) {
      auto Read = dyn_cast<ReadOp>(Op);
      if (isa<RandomOp>(Op) || (Read && getPrefixedRole(Read) != Role::Input &&
                                getPrefixedRole(Read) != Role::Option))
        fail(Line.MaskWhere,
             "the mask of a 'minimize' may depend only on inputs, but this "
             "depends on {0}",
             Read ? describeRead(Read) : "random numbers");
    };
    Totals.Count = cloneBackwardSlice(Copier, Totals.Count, Copies, Check);
    Counts.push_back({&Totals.Count, Merge::Sum});
  }
  if (Split.isSplit() && !Counts.empty())
    wrap(Counting, Counts, {}, {});
}

SmallVector<Value> Differentiator::makeSeeds() {
  SmallVector<Value> Seeds;
  Expr Kept = B.integer(0, B.getI64Type());
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    if (!Line.Name.empty())
      continue;
    B.setLoc(Line.Loc);
    Kept = Kept + Totals.Count;
    std::optional<double> Fixed = getConstant(Totals.Count);
    Seeds.push_back(
        Fixed ? B.constant(1 / std::max(*Fixed, 1.0), B.getF32Type())
              : 1.0 / B.binary<MaximumOp>(B.toF32(Totals.Count), 1.0));
  }
  Step.HasSamples = B.compare(Predicate::Gt, Kept, 0.0);
  return Seeds;
}

/// \p Body already has an argument for each of \p Weights.
GradOp Differentiator::wrap(Region &Body, ArrayRef<Yielded> Values,
                            ValueRange Weights, ValueRange Seeds) {
  Location Loc = Whole.modelLoc();
  SmallVector<Value> Operands;
  SmallVector<StringRef> Merges;
  for (auto [Place, Kind] : Values) {
    Operands.push_back(*Place);
    Merges.push_back(stringifyMerge(Kind));
  }
  OpBuilder AtEnd(B.getContext());
  AtEnd.setInsertionPointToEnd(&Body.front());
  SmallVector<Type> Types(
      YieldOp::create(AtEnd, Loc, Operands).getOperandTypes());
  llvm::append_range(Types, Weights.getTypes());
  auto Grad = GradOp::create(B, Loc, Types, Weights, Seeds);
  Grad.getForward().takeBody(Body);
  Grad.setParts(Split.parts());
  if (Split.isSplit())
    Grad.setMergesAttr(B.getStrArrayAttr(Merges));
  for (auto [Each, Result] : llvm::zip_equal(Values, Grad.getYielded()))
    *Each.Place = Result;
  return Grad;
}

Differentiated Differentiator::run() {
  findTrained();
  Step.Found = Whole.AllChecks.findFault(In, Run, /*Rows=*/{});
  tally();
  countAhead();
  SmallVector<Value> Seeds = makeSeeds();

  SmallVector<Yielded> Values, Metrics;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    (Line.Name.empty() ? Values : Metrics).push_back({&Totals.Sum, Merge::Sum});
    if (!Line.Name.empty())
      Metrics.push_back({&Totals.Count, Merge::Sum});
  }
  Values.append(Metrics);
  for (const Slot &Each : Run.findings().Slots)
    if (Each.Current != Each.Old)
      Step.Commits.push_back(
          {Each.Tensor->symbol(), Each.Current, Each.Tensor->Loc});
  for (Commit &State : Step.Commits) {
    BatchLayout Layout = Run.batchAxis().get(State.Next);
    Values.push_back({&State.Next, Layout.Stride != 0 || Layout.Mixer
                                       ? Merge::Mean
                                       : Merge::Same});
  }
  if (Fault &Found = Step.Found; Found.Code)
    for (Value *Place : {&Found.Code, &Found.Position, &Found.Index})
      Values.push_back({Place, Merge::Fault});

  SmallVector<Value> Weights;
  for (Trained &Each : Step.Parameters) {
    Value Argument =
        Forward.front().addArgument(Each.Tensor->Type, Each.Tensor->Loc);
    Each.Inside.replaceAllUsesWith(Argument);
    for (const Yielded &Out : Values)
      if (*Out.Place == Each.Inside)
        *Out.Place = Argument;
    Weights.push_back(Each.Weight);
  }
  GradOp Grad = wrap(Forward, Values, Weights, Seeds);
  for (auto [Each, Gradient] :
       llvm::zip_equal(Step.Parameters, Grad.getGradients()))
    Each.Gradient = Gradient;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies))
    if (Line.Name.empty())
      Step.Losses.push_back(Totals.Sum);
  Whole.AllMeans.report(B, Terms, Tallies);
  return std::move(Step);
}

Differentiated differentiate(Assembly &Whole, EntryBuilder &B, Elaboration &Run,
                             Region &Forward) {
  return Differentiator(Whole, B, Run, Forward).run();
}

Expr sumSquares(Expr Gradient) {
  return Gradient.builder().reduceAll(Reduction::Sum,
                                      Gradient * Gradient + Gradient * 0.0);
}

} // namespace ingot::step
