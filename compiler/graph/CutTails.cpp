/// \file
/// Demand flows backwards: an op of whose result only the first places are
/// needed needs only those of its operands. It starts at constant tails, at
/// slices, and at the ops that a neutral tail cannot change.

#include "compiler/graph/CutTails.h"

#include "compiler/analysis/Tails.h"
#include "compiler/analysis/Views.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"
#include "dialects/nn/Windows.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

namespace {

/// The first places along an axis or, with no stride, a whole tensor.
struct Cut {
  FlatAxis Along = {};
  int64_t Kept = 0;
};

/// A shorter op.
struct Plan {
  SmallVector<Cut> Operands, Results;
  /// From the operands so cut, of which an empty one is null. With none, the op
  /// is copied.
  std::function<SmallVector<Value>(nn::Builder &, ValueRange)> Build = nullptr;
};

/// A round cuts each op along one axis at most.
class Round {
public:
  explicit Round(Block &Graph) : Graph(Graph), Constant(Graph) {}

  /// Gives whether it has cut any.
  bool run();

private:
  void need(Value V, ArrayRef<Cut> Any);
  SmallVector<Cut> findCuts(Value Result) const;
  std::optional<Plan> planResult(Operation *Op, Cut Wanted) const;
  std::optional<Plan> planLoop(LoopOp Loop) const;
  std::optional<Plan> planOperand(Operation *Op) const;
  std::optional<Plan> plan(Operation *Op) const;
  void rebuild(Operation *Op, const Plan &Shorter, ArrayRef<double> Fills);

  Block &Graph;
  Tails Constant;
  /// The cuts that all the users of a value can do with, for a view's too.
  DenseMap<Value, SmallVector<Cut, 1>> Needed;
};

} // namespace

static Cut cutAxis(Value V, int64_t Axis, int64_t Kept) {
  return Kept < shapeOf(V)[Axis] ? Cut{getAxis(V, Axis), Kept} : Cut();
}

/// The axis of \p V that \p Wanted is, if it is a whole one.
static std::optional<int64_t> findAxis(Value V, Cut Wanted) {
  for (int64_t Axis : llvm::seq(rankOf(V)))
    if (getAxis(V, Axis) == Wanted.Along)
      return Axis;
  return std::nullopt;
}

static Plan keepAll(Operation *Op) {
  return {SmallVector<Cut>(Op->getNumOperands()),
          SmallVector<Cut>(Op->getNumResults())};
}

static Plan planThrough(Operation *Op, const Passage &Through, int64_t Kept) {
  auto CutAt = [&](int64_t Stride) {
    return Cut{{Stride, Through.Size}, Kept};
  };
  return {llvm::map_to_vector(Through.Operands, CutAt),
          llvm::map_to_vector(Through.Results, CutAt),
          [=](nn::Builder &B, ValueRange Operands) {
            return cloneResized(B, Op, Through, Kept, Operands);
          }};
}

static std::optional<Plan> planAttention(AttentionOp Op, int64_t Queries,
                                         int64_t Keys) {
  if (Op.getCausal())
    Keys = std::min(Keys, Queries);
  if ((Queries == shapeOf(Op.getQuery())[1] &&
       Keys == shapeOf(Op.getKey())[1]) ||
      (Op.getDocument() && Queries != Keys))
    return std::nullopt;
  Plan Own = keepAll(Op);
  Own.Operands[0] = cutAxis(Op.getQuery(), 1, Queries);
  Own.Operands[1] = cutAxis(Op.getKey(), 1, Keys);
  Own.Operands[2] = cutAxis(Op.getValue(), 1, Keys);
  Own.Results = {cutAxis(Op.getResult(), 1, Queries),
                 cutAxis(Op.getLogSumExp(), 2, Queries)};
  // Later rounds take these slices further.
  Own.Build = [=](nn::Builder &B, ValueRange Operands) -> SmallVector<Value> {
    Scoring Rule = Scoring::of(Op);
    for (Value *Each : {&Rule.Mask, &Rule.Bias, &Rule.Kept})
      if (*Each)
        *Each = B.slice(B.slice(*Each, 2, 0, Queries), 3, 0, Keys);
    if (Rule.Document)
      Rule.Document = B.slice(Rule.Document, 1, 0, Queries);
    return AttentionOp::create(B, Operands.take_front(3), Rule).getResults();
  };
  return Own;
}

/// The last windows of the shorter input meet padding, and are dropped.
static std::optional<Plan> planConvolution(ConvOp Op, int64_t Axis,
                                           int64_t Kept) {
  int64_t Taps = shapeOf(Op.getWeight())[Axis + 1],
          Stride = Op.getStride()[Axis - 1],
          Padding = Op.getPadding()[Axis - 1],
          Dilation = Op.getDilation()[Axis - 1];
  int64_t Read = std::max<int64_t>(
      (Kept - 1) * Stride + (Taps - 1) * Dilation + 1 - Padding, 1);
  Shape Sizes(shapeOf(Op));
  if (Read >= shapeOf(Op.getInput())[Axis])
    return std::nullopt;
  Sizes[Axis] = countWindows(Read, Taps, Stride, Padding, Dilation);
  return Plan{
      {cutAxis(Op.getInput(), Axis, Read), {}},
      {cutAxis(Op, Axis, Kept)},
      [=](nn::Builder &B, ValueRange Operands) -> SmallVector<Value> {
        return {B.slice(
            B.cloneOn(Op, Operands, typeOf(Op->getResult(0)).clone(Sizes)),
            Axis, 0, Kept)};
      }};
}

static Plan planConcat(ConcatOp Op, int64_t Kept) {
  int64_t Axis = Op.getAxis();
  Plan Own{{},
           {cutAxis(Op, Axis, Kept)},
           [=](nn::Builder &B, ValueRange Pieces) -> SmallVector<Value> {
             return {B.concat(llvm::filter_to_vector(
                                  Pieces, [](Value V) { return V != nullptr; }),
                              Axis)};
           }};
  for (Value Piece : Op.getInputs()) {
    Own.Operands.push_back(cutAxis(Piece, Axis, std::max<int64_t>(Kept, 0)));
    Kept -= shapeOf(Piece)[Axis];
  }
  return Own;
}

std::optional<Plan> Round::planResult(Operation *Op, Cut Wanted) const {
  OpResult Result = Op->getResult(0);
  if (std::optional<Passage> Through = followAxis(Result, Wanted.Along))
    return planThrough(Op, *Through, Wanted.Kept);
  std::optional<int64_t> Axis = findAxis(Result, Wanted);
  if (!Axis)
    return std::nullopt;
  if (auto Attention = dyn_cast<AttentionOp>(Op); Attention && Axis == 1)
    return planAttention(Attention, Wanted.Kept,
                         shapeOf(Attention.getKey())[1]);
  if (auto Conv = dyn_cast<ConvOp>(Op); Conv && (Axis == 1 || Axis == 2))
    return planConvolution(Conv, *Axis, Wanted.Kept);
  if (auto Concat = dyn_cast<ConcatOp>(Op); Concat && Axis == Concat.getAxis())
    return planConcat(Concat, Wanted.Kept);
  if (auto Slice = dyn_cast<SliceOp>(Op);
      Slice && Axis == Slice.getAxis() && Slice.getStride() == 1) {
    int64_t Start = Slice.getStart();
    return Plan{{cutAxis(Slice.getInput(), *Axis, Start + Wanted.Kept)},
                {Wanted},
                [=](nn::Builder &B, ValueRange Input) -> SmallVector<Value> {
                  return {B.slice(Input.front(), *Axis, Start, Wanted.Kept)};
                }};
  }
  // A softmax gives the scores of minus infinity no weight.
  bool HasTail = llvm::any_of(Constant.find(Result), [&](Tail Each) {
    return Each.Along == Wanted.Along && Each.From <= Wanted.Kept;
  });
  if (isa<CumsumOp>(Op) || (isa<SoftmaxOp>(Op) && HasTail))
    return Plan{{Wanted}, {Wanted}};
  return std::nullopt;
}

/// The last turns can go, if only they are stacked.
std::optional<Plan> Round::planLoop(LoopOp Loop) const {
  size_t Carried = Loop.getCarried().size();
  int64_t Turns = 1;
  for (OpResult Result : Loop.getResults()) {
    if (Result.use_empty())
      continue;
    SmallVector<Cut> Cuts = findCuts(Result);
    auto *Own = llvm::find_if(
        Cuts, [&](Cut Each) { return findAxis(Result, Each) == 0; });
    if (Loop.getReverse() || Result.getResultNumber() < Carried ||
        Own == Cuts.end())
      return std::nullopt;
    Turns = std::max(Turns, Own->Kept);
  }
  Plan Own = keepAll(Loop);
  for (auto [Number, Sliced] : llvm::enumerate(Loop.getSliced()))
    Own.Operands[Carried + Number] = cutAxis(Sliced, 0, Turns);
  for (OpResult Result : Loop.getResults().drop_front(Carried))
    Own.Results[Result.getResultNumber()] = cutAxis(Result, 0, Turns);
  return Turns < Loop.getTimes() ? std::optional(Own) : std::nullopt;
}

/// For an op whose result needs only some places of an operand.
std::optional<Plan> Round::planOperand(Operation *Op) const {
  if (isa<GatherOp, PickOp>(Op)) {
    int64_t Axis = isa<PickOp>(Op) ? 1 : 0;
    double Most = std::max(Constant.findGreatest(Op->getOperand(1)), 0.0);
    if (Most + 1 < static_cast<double>(shapeOf(Op->getOperand(0))[Axis]))
      return Plan{
          {cutAxis(Op->getOperand(0), Axis, static_cast<int64_t>(Most) + 1),
           {}},
          {{}}};
  }
  auto Attention = dyn_cast<AttentionOp>(Op);
  for (OpOperand &Use : Op->getOpOperands())
    for (auto [Along, From, Number] : Constant.find(Use.get())) {
      int64_t Kept = std::max<int64_t>(From, 1);
      if (isPerScore(Use) && Attention && Along == getAxis(Use.get(), 3) &&
          (Use.get() == Attention.getMask() ? Number == 0
                                            : Number == -HUGE_VAL))
        return planAttention(Attention, shapeOf(Attention.getQuery())[1], Kept);
      std::optional<Passage> Through = followAxis(Use, Along);
      if (!Through || !Through->Reduces ||
          !(isa<ReduceOp>(Op) || isa<MatmulOp>(Op)) || Kept == Along.Size)
        continue;
      if (Number == (Through->Reduces == Reduction::Sum   ? 0
                     : Through->Reduces == Reduction::Max ? -HUGE_VAL
                                                          : HUGE_VAL))
        return planThrough(Op, *Through, Kept);
    }
  return std::nullopt;
}

SmallVector<Cut> Round::findCuts(Value Result) const {
  SmallVector<Cut> Cuts(Needed.lookup(Result));
  // What only rearranges costs nothing, and its operand has the same tail.
  if (!getRearranged(Result) && !Result.getDefiningOp<ConcatOp>())
    for (Tail Each : Constant.find(Result))
      Cuts.push_back({Each.Along, std::max<int64_t>(Each.From, 1)});
  llvm::erase_if(Cuts, [](Cut Each) { return Each.Kept >= Each.Along.Size; });
  return Cuts;
}

std::optional<Plan> Round::plan(Operation *Op) const {
  if (auto Loop = dyn_cast<LoopOp>(Op))
    return planLoop(Loop);
  if (Op->getNumResults() == 0 || Op->getNumOperands() == 0 ||
      llvm::any_of(Op->getResults().drop_front(),
                   [](Value V) { return !V.use_empty(); }))
    return std::nullopt;
  for (Cut Wanted : findCuts(Op->getResult(0)))
    if (std::optional<Plan> Own = planResult(Op, Wanted))
      return Own;
  return planOperand(Op);
}

void Round::need(Value V, ArrayRef<Cut> Any) {
  auto [Known, IsNew] = Needed.try_emplace(View::dense(V).Base);
  SmallVector<Cut, 1> Before = std::exchange(Known->second, {});
  for (Cut Each : Any) {
    auto *Same = llvm::find_if(
        Before, [&](Cut Other) { return Other.Along == Each.Along; });
    if (Each.Along.Stride != 0 && (IsNew || Same != Before.end()))
      Known->second.push_back(
          {Each.Along,
           std::max({Each.Kept, IsNew ? 1 : Same->Kept, int64_t{1}})});
  }
}

/// Operands are cut, and results padded, in one view. So where the two meet
/// they fold.
void Round::rebuild(Operation *Op, const Plan &Shorter,
                    ArrayRef<double> Fills) {
  nn::Builder B(Op->getLoc(), Op);
  SmallVector<Value> Operands(Op->getOperands());
  for (auto [Operand, Own] : llvm::zip_equal(Operands, Shorter.Operands))
    if (Own.Along.Stride != 0)
      Operand = Own.Kept == 0
                    ? Value()
                    : B.reshape(B.slice(B.reshape(Operand,
                                                  getView(Operand, Own.Along)),
                                        1, 0, Own.Kept),
                                resize(Operand, Own.Along, Own.Kept));
  SmallVector<Value> Results;
  if (Shorter.Build) {
    Results = Shorter.Build(B, Operands);
  } else {
    Operation *Copy = B.clone(*Op);
    Copy->setOperands(Operands);
    for (auto [Result, Own] :
         llvm::zip_equal(Copy->getResults(), Shorter.Results))
      Result.setType(typeOf(Result).clone(resize(Result, Own.Along, Own.Kept)));
    if (auto Loop = dyn_cast<LoopOp>(Copy))
      Loop.setTimes(Shorter.Results.back().Kept);
    Results = Copy->getResults();
  }
  for (auto [Old, New, Own, Fill] :
       llvm::zip_equal(Op->getResults(), Results, Shorter.Results, Fills)) {
    if (Own.Along.Stride != 0) {
      Shape Sizes = getView(Old, Own.Along);
      Sizes[1] = Own.Kept;
      New = B.reshape(
          B.pad(B.reshape(New, Sizes), 1, 0, Own.Along.Size - Own.Kept, Fill),
          shapeOf(Old));
    }
    Old.replaceAllUsesWith(New);
  }
}

bool Round::run() {
  std::vector<std::tuple<Operation *, Plan, SmallVector<double>>> Plans;
  for (Operation &Op : llvm::reverse(Graph)) {
    if (isa<ReshapeOp>(Op))
      continue;
    std::optional<Plan> Own = plan(&Op);
    for (Value Input : getInputs(&Op))
      if (!llvm::is_contained(Op.getOperands(), Input))
        need(Input, {});
    for (OpOperand &Use : Op.getOpOperands()) {
      SmallVector<Cut> Any;
      if (Own)
        Any.push_back(Own->Operands[Use.getOperandNumber()]);
      if (auto Slice = dyn_cast<SliceOp>(Op); Slice && Slice.getStride() == 1)
        Any.push_back(cutAxis(Use.get(), Slice.getAxis(),
                              Slice.getStart() + Slice.getSize()));
      need(Use.get(), Any);
    }
    if (!Own)
      continue;
    // What no user reads may be anything.
    SmallVector<double> Fills(Op.getNumResults());
    for (Tail Each : Constant.find(Op.getResult(0)))
      if (Each.Along == Own->Results.front().Along)
        Fills.front() = Each.Number;
    Plans.emplace_back(&Op, std::move(*Own), Fills);
  }
  for (const auto &[Op, Own, Fills] : llvm::reverse(Plans))
    rebuild(Op, Own, Fills);
  eraseDeadOps(Graph.getParentOp());
  return !Plans.empty();
}

void cutTails(Block &Graph) {
  // Enough for each axis of a tensor, and for the slices that those rounds
  // leave.
  constexpr int MostRounds = 8;
  eraseDeadOps(Graph.getParentOp());
  for (int Done = 0; Done < MostRounds && Round(Graph).run();)
    ++Done;
}

} // namespace ingot
