/// \file
/// Rounds up the long, odd axis of a 16-bit matmul, such as a vocabulary of
/// 50257, whose rows would otherwise be too misaligned for a library's fast
/// kernels. The padding follows the result as far as it costs nothing, so that
/// no copy has to take it off or put it back on.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_PADMATMULSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("pad-matmuls");

/// Rows of 16 bytes will do, but whole cache lines are better.
static constexpr int64_t Aligned = 8, Rounded = 64;

static Shape padShape(Value V, int64_t Axis) {
  Shape Sizes(shapeOf(V));
  Sizes[Axis] = llvm::alignTo(Sizes[Axis], Rounded);
  return Sizes;
}

/// The axis of \p To that holds just what \p Axis of \p From does.
static std::optional<int64_t> followAxis(Value From, int64_t Axis, Value To) {
  for (int64_t Each : llvm::seq(rankOf(To)))
    if (shapeOf(To)[Each] == shapeOf(From)[Axis] &&
        countOf(shapeOf(To).take_front(Each)) ==
            countOf(shapeOf(From).take_front(Axis)))
      return Each;
  return std::nullopt;
}

namespace {

/// A tensor, with any numbers at all after its own along one axis.
struct Padded {
  Value Whole;
  int64_t Axis = 0;
};

class Padder {
public:
  /// \p Outer is that of the graph around a loop's.
  Padder(Block &Graph, int64_t LeastColumns, Padder *Outer = nullptr)
      : Graph(Graph), B(Graph.getParentOp()->getLoc(), Graph.getParentOp()),
        LeastColumns(LeastColumns), Outer(Outer) {}

  void run();

private:
  // Each gives the op's result with padding, if that is to have any.
  Padded follow(MatmulOp Op);
  Padded follow(ReduceOp Op);
  Padded follow(Operation *Op);
  void enter(LoopOp Loop);
  Value padOutside(ReadOp Read, int64_t Axis);

  /// \p V with padding, or null if that would take a copy of it.
  Value stretch(Value V, int64_t Axis);
  Value stretchResult(Operation *Op, int64_t Axis);
  /// \p V with \p Filler as its padding.
  Value fill(Value V, int64_t Axis, double Filler);
  Value padWithZeros(Value V, int64_t Axis);
  bool isPadded(Value V, int64_t Axis) const {
    return Known.contains(V) && Known.lookup(V).Axis == Axis;
  }

  Block &Graph;
  nn::Builder B;
  int64_t LeastColumns;
  Padder *Outer;
  /// The values that are computed with padding.
  llvm::MapVector<Value, Padded> Known;
  DenseMap<std::pair<Value, int64_t>, Value> Stretched, Zeroed;
  /// The writes of carried variables that have padding, and its axis.
  DenseMap<Operation *, int64_t> Widened;
  /// True but for the padding, by the unpadded shape and the axis.
  DenseMap<std::pair<Type, int64_t>, Value> Masks;
};

} // namespace

Value Padder::stretchResult(Operation *Op, int64_t Axis) {
  Value V = Op->getResult(0);
  Shape Sizes = padShape(V, Axis);
  if (auto Constant = dyn_cast<ConstantOp>(Op))
    return B.resize(Constant, Sizes);
  if (isa<IotaOp>(Op) && countOf(V) == shapeOf(V)[Axis])
    return B.iota(Sizes, elementOf(V));
  if (isa<BroadcastOp>(Op)) {
    Value Input = Op->getOperand(0);
    if (shapeOf(Input)[Axis] == 1)
      return B.broadcast(Input, Sizes);
    Value Longer = stretch(Input, Axis);
    return B.broadcast(Longer ? Longer : padWithZeros(Input, Axis), Sizes);
  }
  if (isa<ReshapeOp>(Op)) {
    std::optional<int64_t> Before = followAxis(V, Axis, Op->getOperand(0));
    Value Longer = Before ? stretch(Op->getOperand(0), *Before) : Value();
    return Longer ? B.reshape(Longer, Sizes) : Value();
  }
  if (!Op->hasTrait<OpTrait::Elementwise>())
    return {};
  SmallVector<Value> Operands;
  for (Value Operand : Op->getOperands())
    if (!Operands.emplace_back(stretch(Operand, Axis)))
      return {};
  return B.cloneOn(Op, Operands, typeOf(V).clone(Sizes));
}

Value Padder::stretch(Value V, int64_t Axis) {
  if (isPadded(V, Axis))
    return Known.lookup(V).Whole;
  if (auto Found = Stretched.find({V, Axis}); Found != Stretched.end())
    return Found->second;
  Value Longer = stretchResult(V.getDefiningOp(), Axis);
  return Stretched[{V, Axis}] = Longer;
}

Value Padder::fill(Value V, int64_t Axis, double Filler) {
  Shape Sizes = padShape(V, Axis), Line(Sizes.size(), 1);
  Line[Axis] = Sizes[Axis];
  Type Index = getIndexTypeFor(Line[Axis], B.getContext());
  Value &IsOwn = Masks[{getBoolsLike(V.getType()), Axis}];
  if (!IsOwn)
    IsOwn = B.compare(Predicate::Lt, B.broadcast(B.iota(Line, Index), Sizes),
                      B.integer(shapeOf(V)[Axis], Index, Sizes));
  return B.select(IsOwn, stretch(V, Axis), Filler);
}

/// What is the same in every turn is padded once, outside the loop.
Value Padder::padOutside(ReadOp Read, int64_t Axis) {
  Value Longer = Outer->padWithZeros(getOperandFor(Read).get(), Axis);
  return addFixed(B, B.getLoc(), cast<LoopOp>(Graph.getParentOp()), Longer);
}

/// Transposes stay outermost, where a library takes them, so that a matmul and
/// its gradients share one padded tensor.
Value Padder::padWithZeros(Value V, int64_t Axis) {
  if (auto Flip = V.getDefiningOp<TransposeOp>())
    return B.transpose(
        padWithZeros(Flip.getInput(), Flip.getPermutation()[Axis]),
        Flip.getPermutation());
  if (Value Earlier = Zeroed.lookup({V, Axis}))
    return Earlier;
  if (std::optional<Variable> Named = findVariable(V.getDefiningOp());
      Named && Named->Is == Variable::Fixed)
    return Zeroed[{V, Axis}] = padOutside(V.getDefiningOp<ReadOp>(), Axis);
  Value Longer =
      isPadded(V, Axis)
          ? fill(V, Axis, 0)
          : B.pad(V, Axis, 0, padShape(V, Axis)[Axis] - shapeOf(V)[Axis]);
  return Zeroed[{V, Axis}] = Longer;
}

Padded Padder::follow(MatmulOp Op) {
  // Below this many rows or terms, a matmul is not bound by its arithmetic.
  constexpr int64_t Thinnest = 64;
  Value Lhs = Op.getLhs(), Rhs = Op.getRhs();
  if (!isHalf(elementOf(Lhs)))
    return {};
  int64_t Rows = rankOf(Op) - 2, Columns = Rows + 1;
  auto Multiply = [&](Value L, Value R) -> Value {
    return B.make<MatmulOp>(L, R, Op.getPrecision());
  };
  if (isPadded(Lhs, Columns) || isPadded(Rhs, Rows)) {
    Value Longer = padWithZeros(Lhs, Columns);
    Op.replaceAllUsesWith(Multiply(Longer, padWithZeros(Rhs, Rows)));
    return {};
  }
  if (isPadded(Lhs, Rows))
    return {Multiply(padWithZeros(Lhs, Rows), Rhs), Rows};
  int64_t Width = shapeOf(Op)[Columns];
  if (!isPadded(Rhs, Columns)) {
    if (Width % Aligned == 0)
      return {};
    bool Pays = Width >= LeastColumns &&
                std::min(shapeOf(Lhs)[Rows], shapeOf(Lhs)[Columns]) >= Thinnest;
    if (isInStep(Op) && Pays)
      Remark.passed(Op.getLoc(),
                    "the {0} columns of this matmul are padded to {1}", Width,
                    padShape(Op, Columns)[Columns]);
    else if (isInStep(Op))
      Remark.missed(Op.getLoc(),
                    "the {0} columns of this matmul are no multiple of {1}, "
                    "but it is too small for padding to pay",
                    Width, Aligned);
    if (!Pays)
      return {};
  }
  return {Multiply(Lhs, padWithZeros(Rhs, Columns)), Columns};
}

Padded Padder::follow(ReduceOp Op) {
  auto [Whole, Axis] = Known.lookup(Op.getInput());
  if (!Whole)
    return {};
  ArrayRef<int64_t> Axes = Op.getAxes();
  if (!llvm::is_contained(Axes, Axis))
    return {B.reduce(Op.getKind(), Whole, Axes),
            Axis - (llvm::lower_bound(Axes, Axis) - Axes.begin())};
  constexpr double Infinity = std::numeric_limits<double>::infinity();
  double Identity = Op.getKind() == Reduction::Min ? Infinity : -Infinity;
  Value Terms =
      fill(Op.getInput(), Axis, Op.getKind() == Reduction::Sum ? 0 : Identity);
  Op.replaceAllUsesWith(Value(B.reduce(Op.getKind(), Terms, Axes)));
  return {};
}

Padded Padder::follow(Operation *Op) {
  auto Source = llvm::find_if(Op->getOperands(), [&](Value Operand) {
    return Known.contains(Operand);
  });
  if (Source == Op->operand_end())
    return {};
  auto [Whole, Axis] = Known.lookup(*Source);
  if (auto Flip = dyn_cast<TransposeOp>(Op)) {
    ArrayRef<int64_t> Order = Flip.getPermutation();
    return {B.transpose(Whole, Order), llvm::find(Order, Axis) - Order.begin()};
  }
  if (isa<ReshapeOp>(Op)) {
    std::optional<int64_t> After = followAxis(*Source, Axis, Op->getResult(0));
    return After ? Padded{stretchResult(Op, *After), *After} : Padded();
  }
  if (isa<BroadcastOp>(Op) || Op->hasTrait<OpTrait::Elementwise>())
    return {stretchResult(Op, Axis), Axis};
  return {};
}

/// Takes from \p Loop the fixed operands that it no longer reads.
static void dropUnread(LoopOp Loop) {
  SmallVector<Value> Kept;
  for (ReadOp Read : Loop.getOps<ReadOp>()) {
    if (findVariable(Read).value_or(Variable()).Is != Variable::Fixed)
      continue;
    Variable New{Variable::Fixed, static_cast<unsigned>(Kept.size())};
    Kept.push_back(getOperandFor(Read).get());
    Read.setGlobal(New.symbol());
  }
  Loop.getFixedMutable().assign(Kept);
}

/// What has padding before \p Loop is carried with it.
void Padder::enter(LoopOp Loop) {
  Padder Inner(*Loop.getBody(), LeastColumns, this);
  SmallVector<WriteOp> Writes = getWrites(Loop);
  for (ReadOp Read : llvm::to_vector(Loop.getOps<ReadOp>())) {
    OpOperand &Initial = getOperandFor(Read);
    unsigned Number = Initial.getOperandNumber();
    if (Number >= Loop.getCarried().size() || !Known.contains(Initial.get()))
      continue;
    auto [Longer, Axis] = Known.lookup(Initial.get());
    Initial.set(Longer);
    Inner.B.setInsertionPoint(Read);
    Inner.Known[Read] = {
        Inner.B.make<ReadOp>(Longer.getType(), Read.getGlobalAttr()), Axis};
    Inner.Widened[Writes[Number]] = Axis;
    // A copy stands for the result as it was, until run() has replaced that.
    Value Result = Loop.getResult(Number);
    OpBuilder After(Loop->getBlock(), std::next(Loop->getIterator()));
    auto Exact = CopyOp::create(After, Loop.getLoc(), Result);
    Result.replaceAllUsesExcept(Exact, Exact);
    Result.setType(Longer.getType());
    Known[Exact] = {Result, Axis};
  }
  Inner.run();
  dropUnread(Loop);
}

void Padder::run() {
  for (Operation &Op : Graph) {
    B.setInsertionPoint(&Op);
    B.setLoc(Op.getLoc());
    if (auto Loop = dyn_cast<LoopOp>(Op)) {
      enter(Loop);
      continue;
    }
    if (auto Axis = Widened.find(&Op); Axis != Widened.end()) {
      Value Longer = stretch(Op.getOperand(0), Axis->second);
      Op.setOperand(0, Longer ? Longer
                              : padWithZeros(Op.getOperand(0), Axis->second));
    }
    Padded Result =
        llvm::TypeSwitch<Operation *, Padded>(&Op)
            .Case<MatmulOp, ReduceOp>([&](auto Each) { return follow(Each); })
            .Default([&](Operation *Other) { return follow(Other); });
    if (Result.Whole)
      Known[Op.getResult(0)] = Result;
  }
  if (Known.empty())
    return;
  for (auto [Exact, Longer] : Known) {
    B.setInsertionPointAfterValue(Exact);
    B.setLoc(Exact.getLoc());
    Exact.replaceAllUsesWith(
        B.slice(Longer.Whole, Longer.Axis, 0, shapeOf(Exact)[Longer.Axis]));
  }
  eraseDeadOps(Graph.getParentOp());
}

namespace {
struct PadMatmuls : impl::PadMatmulsPassBase<PadMatmuls> {
  using Base::Base;

  void runOnOperation() override {
    for (auto Entry : getOperation().getOps<EntryOp>())
      Padder(*Entry.getBody(), LeastColumns).run();
  }
};
} // namespace

} // namespace ingot
