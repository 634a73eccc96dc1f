#include "compiler/graph/Batching.h"

#include "dialects/nn/Axes.h"
#include "dialects/nn/Loops.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// The axis of each operand that has \p Factor, or -1.
static Shape findAxes(const AxisRule &Rule, int64_t Factor) {
  return llvm::map_to_vector<4>(Rule.Operands, [&](const Shape &Own) {
    const int64_t *Axis = llvm::find(Own, Factor);
    return Axis == Own.end() ? int64_t{-1} : Axis - Own.begin();
  });
}

/// The axes that the turns can join, if the results' first axis is one that all
/// the varying operands have, and no other does.
static std::optional<Shape> findShared(Operation *Op,
                                       function_ref<bool(OpOperand &)> Varies) {
  auto Known = dyn_cast<Factored>(Op);
  AxisRule Rule = Known ? Known.getAxisRule() : AxisRule();
  if (!Known || Rule.Results[0].empty())
    return std::nullopt;
  int64_t Factor = Rule.Results[0][0];
  Shape Axes = findAxes(Rule, Factor);
  if (Factor == AxisRule::Mixed || Factor == Rule.Shifted ||
      llvm::any_of(Op->getOpOperands(), [&](OpOperand &Use) {
        return Varies(Use) && Axes[Use.getOperandNumber()] < 0;
      }))
    return std::nullopt;
  return Axes;
}

/// Whether \p Op takes any number of leading axes.
static bool takesLeading(Operation *Op) {
  return keepsPlaces(Op) ||
         isa<BroadcastOp, TransposeOp, SliceOp, ConcatOp, ReduceOp, MatmulOp,
             SoftmaxOp, LogSoftmaxOp, ArgmaxOp, NormalizeOp, CrossEntropyOp>(
             Op);
}

bool canBatch(Operation *Op, function_ref<bool(Value)> Varies) {
  if (auto Gather = dyn_cast<GatherOp>(Op))
    return !Varies(Gather.getTable());
  return takesLeading(Op) ||
         findShared(Op, [&](OpOperand &Use) { return Varies(Use.get()); });
}

static Value spread(nn::Builder &B, OfTurns Each, int64_t Times) {
  return Each.Varies
             ? Each.Whole
             : B.broadcast(Each.Whole, prependAxis(Times, shapeOf(Each.Whole)));
}

/// Each operand with the turns as the outer part of its axis among \p Axes.
static SmallVector<Value> joinTurns(nn::Builder &B, ArrayRef<OfTurns> Operands,
                                    ArrayRef<int64_t> Axes, int64_t Times) {
  SmallVector<Value> Joined;
  for (auto [Each, Axis] : llvm::zip_equal(Operands, Axes)) {
    if (Axis < 0) {
      Joined.push_back(Each.Whole);
      continue;
    }
    Value All = spread(B, Each, Times);
    Shape Order = llvm::to_vector<4>(llvm::seq(rankOf(All)));
    std::rotate(Order.begin(), Order.begin() + 1, Order.begin() + Axis + 1);
    Shape Sizes(shapeOf(All).drop_front());
    Sizes[Axis] *= Times;
    Joined.push_back(B.reshape(B.transpose(All, Order), Sizes));
  }
  return Joined;
}

static Shape shiftAxes(ArrayRef<int64_t> Axes) {
  return llvm::map_to_vector<4>(Axes, [](int64_t Axis) { return Axis + 1; });
}

SmallVector<Value> batch(nn::Builder &B, Operation *Op,
                         ArrayRef<OfTurns> Operands, int64_t Times) {
  B.setLoc(Op->getLoc());
  // One large matmul beats many small ones.
  std::optional<Shape> Axes;
  if (isa<MatmulOp>(Op) || (!takesLeading(Op) && !isa<GatherOp>(Op)))
    Axes = findShared(Op, [&](OpOperand &Use) {
      return Operands[Use.getOperandNumber()].Varies;
    });
  SmallVector<Value> Inputs =
      Axes ? joinTurns(B, Operands, *Axes, Times)
           : llvm::map_to_vector(Operands, [&](OfTurns Each) {
               return isa<GatherOp>(Op) ? Each.Whole : spread(B, Each, Times);
             });
  Operation *All = B.clone(*Op);
  All->setOperands(Inputs);
  llvm::TypeSwitch<Operation *>(All)
      .Case([](TransposeOp Each) {
        Each.setPermutation(prependAxis(0, shiftAxes(Each.getPermutation())));
      })
      .Case<SliceOp, ConcatOp>(
          [](auto Each) { Each.setAxis(Each.getAxis() + 1); })
      .Case([](ReduceOp Each) { Each.setAxes(shiftAxes(Each.getAxes())); });
  SmallVector<Value> Results;
  for (Value Result : All->getResults()) {
    Shape Apart = prependAxis(Times, shapeOf(Result)), Joined(shapeOf(Result));
    if (Axes)
      Joined.front() *= Times;
    Result.setType(typeOf(Result).clone(Axes ? Joined : Apart));
    Results.push_back(B.reshape(Result, Apart));
  }
  return Results;
}

/// The axis in each operand of a factor that \p Op sums along, if all have it.
static std::optional<Shape> findSummed(Operation *Op) {
  auto Known = dyn_cast<Factored>(Op);
  AxisRule Rule = Known ? Known.getAxisRule() : AxisRule();
  if (!Known || Rule.Reduces != Reduction::Sum)
    return std::nullopt;
  for (int64_t Factor : Rule.Operands.front())
    if (Shape Axes = findAxes(Rule, Factor);
        Factor != AxisRule::Mixed && !llvm::is_contained(Axes, -1) &&
        !llvm::is_contained(Rule.Results.front(), Factor))
      return Axes;
  return std::nullopt;
}

bool canSumTurns(Operation *Op) {
  return isa<ScatterAddOp>(Op) || findSummed(Op);
}

Value sumTurns(nn::Builder &B, Operation *Op, ArrayRef<OfTurns> Operands,
               int64_t Times) {
  B.setLoc(Op->getLoc());
  std::optional<Shape> Axes = findSummed(Op);
  // One index alone has no axis to join, and gets the turns as its own.
  return B.cloneOn(Op,
                   Axes ? joinTurns(B, Operands, *Axes, Times)
                        : llvm::map_to_vector(Operands,
                                              [&](OfTurns Each) {
                                                return spread(B, Each, Times);
                                              }),
                   Op->getResult(0).getType());
}

} // namespace ingot
