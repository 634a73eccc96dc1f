/// \file
/// The ops that have no kernel of their own, decomposed into those that do.

#include "compiler/graph/Convolutions.h"
#include "compiler/graph/Passes.h"
#include "compiler/graph/Sorting.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_DECOMPOSEPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("decompose");

using Values = SmallVector<Value>;

/// \p Logits in f32, less the greatest of their row, so that no power
/// overflows.
static Expr shiftRows(nn::Builder &B, Value Logits) {
  Expr Wide = B.toF32(Logits);
  return Wide - B.reduceRows(Reduction::Max, Wide);
}

static Expr logSumExp(Expr Shifted) {
  return apply<LogOp>(
      Shifted.builder().reduceRows(Reduction::Sum, apply<ExpOp>(Shifted)));
}

static Values decomposeOp(nn::Builder &B, SoftmaxOp Op) {
  Expr Powers = apply<ExpOp>(shiftRows(B, Op.getInput()));
  return {
      B.convert(Powers / B.reduceRows(Reduction::Sum, Powers), elementOf(Op))};
}

static Values decomposeOp(nn::Builder &B, LogSoftmaxOp Op) {
  Expr Shifted = shiftRows(B, Op.getInput());
  return {B.convert(Shifted - logSumExp(Shifted), elementOf(Op))};
}

static Values decomposeOp(nn::Builder &B, CrossEntropyOp Op) {
  Expr Shifted = shiftRows(B, Op.getLogits());
  Expr Labelled = B.oneHot(Op.getLabels(), shapeOf(Shifted).back());
  Expr Picked = B.reduceRows(Reduction::Sum, B.select(Labelled, Shifted, 0.0));
  return {B.reshape(logSumExp(Shifted) - Picked, shapeOf(Op))};
}

/// Two passes over the row: a mean of squares less a squared mean would cancel.
static Values decomposeOp(nn::Builder &B, NormalizeOp Op) {
  Expr X = B.toF32(Op.getInput());
  if (Op.getCenter())
    X = X - B.meanOfRows(X);
  Expr Scale = 1.0 / apply<SqrtOp>(B.meanOfRows(X * X) +
                                   Op.getEpsilon().convertToDouble());
  return {B.convert(X * Scale, elementOf(Op.getResult())),
          B.reshape(Scale, shapeOf(Op.getScale()))};
}

static Values decomposeOp(nn::Builder &B, ArgmaxOp Op) {
  Value X = Op.getInput();
  int64_t Size = shapeOf(X).back();
  Expr Wins = B.compare(Predicate::Eq, X, B.reduceRows(Reduction::Max, X));
  if (isa<FloatType>(elementOf(X)))
    Wins = B.binary<OrOp>(Wins, B.compare(Predicate::Ne, X, X));
  Type Narrow = getIndexTypeFor(Size, B.getContext());
  Expr Places = B.select(Wins, B.iota(Size, Narrow), B.integer(Size, Narrow));
  return {B.convert(B.reduce(Reduction::Min, Places, rankOf(X) - 1),
                    B.getI64Type())};
}

/// A few places are unrolled, which makes both results one elementwise kernel.
static Values decomposeOp(nn::Builder &B, FirstMaxOp Op) {
  constexpr int64_t MostUnrolled = 16;
  Value X = Op.getInput();
  int64_t Axis = rankOf(X) - 2, Last = shapeOf(X)[Axis] - 1;
  Type I32 = B.getI32Type();
  Value Greatest, Place;
  if (Last < MostUnrolled) {
    Values Each;
    for (int64_t At : llvm::seq_inclusive<int64_t>(0, Last)) {
      Each.push_back(
          B.reshape(B.slice(X, Axis, At, 1), shapeOf(Op.getResult())));
      Greatest =
          At == 0 ? Each.back() : B.binary<MaximumOp>(Greatest, Each.back());
    }
    Place = B.integer(Last, I32, shapeOf(Greatest));
    for (int64_t At : llvm::reverse(llvm::seq(Last)))
      Place = B.select(B.compare(Predicate::Eq, Each[At], Greatest),
                       static_cast<double>(At), Place);
  } else {
    Greatest = B.reduce(Reduction::Max, X, Axis);
    Expr Wins = B.compare(Predicate::Eq, X, B.unsqueeze(Greatest, Axis));
    Expr Places =
        B.select(Wins, B.iota({Last + 1, 1}, I32), static_cast<double>(Last));
    Place = B.reduce(Reduction::Min, Places, Axis);
  }
  return {Greatest, B.convert(Place, elementOf(Op.getPlace()))};
}

template <typename OpT>
  requires llvm::is_one_of<OpT, ConvOp, ConvInputGradOp,
                           ConvWeightGradOp>::value
static Values decomposeOp(nn::Builder &B, OpT Op) {
  return {decomposeConvolution(B, Op)};
}

static Values decomposeOp(nn::Builder &B, PickOp Op) {
  Shape Joined(shapeOf(Op.getTables()).drop_front());
  Joined.front() *= shapeOf(Op).front();
  return {B.make<GatherOp>(B.reshape(Op.getTables(), Joined),
                           B.flattenPicks(Op.getTables(), Op.getIndices()))};
}

static Values decomposeOp(nn::Builder &B, PickGradOp Op) {
  Shape Joined(shapeOf(Op).drop_front());
  Joined.front() *= shapeOf(Op).front();
  Value Sums = B.make<ScatterAddOp>(typeOf(Op).clone(Joined), Op.getUpdates(),
                                    B.flattenPicks(Op, Op.getIndices()));
  return {B.reshape(Sums, shapeOf(Op))};
}

static Values decomposeOp(nn::Builder &B, ArgsortOp Op) {
  return {buildArgsort(B(Op.getInput()), Op.getCountAttr().getInt(),
                       Op.getDescending())};
}

/// All that share a choice come to share its sort, once equal ops are merged.
template <typename OpT>
static Value multiplyByChoice(nn::Builder &B, OpT Op, Value Lhs, Value Rhs,
                              int64_t Experts) {
  Groups Chosen(B, Op.getChoice(), Experts);
  return B.make<GroupedMatmulOp>(
      Lhs, Rhs, Chosen.Order,
      Chosen.findStarts(B.iota(Experts + 1, B.getI32Type())),
      Op.getPrecision());
}

static Values decomposeOp(nn::Builder &B, ExpertsOp Op) {
  return {multiplyByChoice(B, Op, Op.getInput(), Op.getWeight(),
                           shapeOf(Op.getWeight()).front())};
}

static Values decomposeOp(nn::Builder &B, ExpertsGradOp Op) {
  return {multiplyByChoice(B, Op, B.transpose(Op.getInput()), Op.getGradient(),
                           shapeOf(Op).front())};
}

static Values decomposeOp(nn::Builder &, DetachOp Op) {
  return {Op.getInput()};
}

namespace {

template <typename OpT>
struct Decomposition : Decomposable::ExternalModel<Decomposition<OpT>, OpT> {
  Values decompose(Operation *Op, nn::Builder &B) const {
    return decomposeOp(B, cast<OpT>(Op));
  }
};

struct Decompose : impl::DecomposePassBase<Decompose> {
  void runOnOperation() override {
    int64_t Composites = 0;
    getOperation().walk([&](Decomposable Op) {
      Composites += isInStep(Op) ? 1 : 0;
      decompose(Op);
    });
    // Some have left a sort.
    getOperation().walk(
        [](ArgsortOp Op) { decompose(cast<Decomposable>(*Op)); });
    Remark.count(getOperation(), "composites", Composites);
    if (Composites != 0)
      Remark.decided(
          getOperation(),
          "{0} primitives, which can fuse with their neighbours",
          formatNoun(Composites, "composite became", "composites became"));
  }
};

} // namespace

template <typename... OpTs>
static void attachDecompositions(MLIRContext *Context, NNDialect *) {
  (OpTs::template attachInterface<Decomposition<OpTs>>(*Context), ...);
}

void registerDecompositions(DialectRegistry &Registry) {
  Registry.addExtension(
      &attachDecompositions<
          SoftmaxOp, LogSoftmaxOp, CrossEntropyOp, NormalizeOp, ArgmaxOp,
          FirstMaxOp, ConvOp, ConvInputGradOp, ConvWeightGradOp, PickOp,
          PickGradOp, ArgsortOp, ExpertsOp, ExpertsGradOp, DetachOp>);
}

} // namespace ingot
