/// \file
/// Algebraic identities that save work or memory traffic.

#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Builder.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("simplify");

// Each identity returns what replaces its op, or null before it builds
// anything.

/// x ** 3 -> x * x * x, x ** -0.5 -> 1 / sqrt(x)
static Value expandPower(nn::Builder &B, PowOp Op) {
  constexpr double MostFactors = 4;
  std::optional<double> Power = getConstant(Op.getRhs());
  if (!Power)
    return {};
  double Size = std::abs(*Power);
  if (Size == 0)
    return B.constantLike(1, Op);
  if (Size != 0.5 && (Size > MostFactors || Size != std::floor(Size)))
    return {};
  Expr Base = B.toF32(Op.getLhs());
  Expr Result = Size == 0.5 ? apply<SqrtOp>(Base) : Base;
  for (int Factors = 1; Factors < Size; ++Factors)
    Result = Result * Base;
  return B.convert(*Power < 0 ? 1.0 / Result : Result, elementOf(Op));
}

/// transpose(a @ b) -> transpose(b) @ transpose(a)
///
/// A matmul reads transposed operands for free, but cannot so write its
/// result.
static Value swapMatmul(nn::Builder &B, TransposeOp Op) {
  Operation *Matmul = Op.getInput().getDefiningOp();
  auto Grouped = dyn_cast_if_present<GroupedMatmulOp>(Matmul);
  if (!(Grouped ? !Grouped.groupsRows() : isa_and_present<MatmulOp>(Matmul)) ||
      !Matmul->hasOneUse())
    return {};
  Shape Unswapped(Op.getPermutation());
  std::swap(Unswapped.back(), Unswapped[Unswapped.size() - 2]);
  if (!llvm::is_sorted(Unswapped))
    return {};
  B.setLoc(Matmul->getLoc());
  SmallVector<Value> Operands(Matmul->getOperands());
  Operands[0] = B.transpose(Matmul->getOperand(1));
  Operands[1] = B.transpose(Matmul->getOperand(0));
  return B.cloneOn(Matmul, Operands, Op.getType());
}

/// transpose(x) -> reshape(x)
///
/// Moving axes of size 1 moves no element.
static Value dropIdleTranspose(nn::Builder &B, TransposeOp Op) {
  Shape Moved(Op.getPermutation());
  llvm::erase_if(
      Moved, [&](int64_t Axis) { return shapeOf(Op.getInput())[Axis] == 1; });
  return llvm::is_sorted(Moved) ? B.reshape(Op.getInput(), shapeOf(Op))
                                : Value();
}

/// concat(a, 0) + concat(0, b) -> concat(a, b)
///
/// The gradient of each slice of a tensor is padded with zeros, and all are
/// added up. Where the slices do not overlap, that is a concatenation.
static Value joinPadded(nn::Builder &B, AddOp Op) {
  auto Lhs = Op.getLhs().getDefiningOp<ConcatOp>();
  auto Rhs = Op.getRhs().getDefiningOp<ConcatOp>();
  if (!Lhs || !Rhs || Lhs.getAxis() != Rhs.getAxis())
    return {};
  int64_t Axis = Lhs.getAxis();

  struct Piece {
    int64_t Start, End;
    Value Elements;
  };
  SmallVector<Piece> Pieces;
  for (ConcatOp Side : {Lhs, Rhs}) {
    int64_t End = 0;
    for (Value Input : Side.getInputs()) {
      int64_t Start = std::exchange(End, End + shapeOf(Input)[Axis]);
      if (getConstant(Input) != 0.0)
        Pieces.push_back({Start, End, Input});
    }
  }
  llvm::sort(Pieces, [](Piece L, Piece R) { return L.Start < R.Start; });
  for (auto [Before, After] : llvm::zip(Pieces, llvm::drop_begin(Pieces)))
    if (Before.End > After.Start)
      return {};

  SmallVector<Value> Joined;
  int64_t Filled = 0;
  auto FillUpTo = [&](int64_t End) {
    Shape Sizes(shapeOf(Op));
    Sizes[Axis] = End - Filled;
    if (End > Filled)
      Joined.push_back(B.constant(0, elementOf(Op), Sizes));
  };
  for (Piece Next : Pieces) {
    FillUpTo(Next.Start);
    Joined.push_back(Next.Elements);
    Filled = Next.End;
  }
  FillUpTo(shapeOf(Op)[Axis]);
  return B.concat(Joined, Axis);
}

/// A copy of \p Op that rearranges \p Elements in place of its first operand.
static Value rearrange(nn::Builder &B, Operation *Op, Value Elements) {
  SmallVector<Value> Operands(Op->getOperands());
  Operands.front() = Elements;
  return B.cloneOn(Op, Operands,
                   typeOf(Op->getResult(0)).clone(elementOf(Elements)));
}

/// view(f32(x)) -> f32(view(x))
///
/// Widening comes last, where it may meet a narrowing cast and fold.
template <typename OpT>
static Value widenLast(nn::Builder &B, OpT Op) {
  Value Half = getWidened(Op->getOperand(0));
  return Half ? B.toF32(rearrange(B, Op, Half)) : Value();
}

/// select(c, 0, f32(x)) -> f32(select(c, 0, x))
///
/// As in the gradient of a ReLU, which then needs no second rounding.
static Value selectNarrow(nn::Builder &B, SelectOp Op) {
  Value Half = getWidened(Op.getOnFalse());
  std::optional<double> Other = getConstant(Op.getOnTrue());
  if (!Half || !Other || *Other != 0)
    return {};
  return B.toF32(B.select(Op.getCondition(), *Other, Half));
}

/// bf16(view(x)) -> view(bf16(x))
///
/// Narrowing comes first unless that would round more elements, so that all
/// views of a tensor share one 16-bit copy.
static Value narrowFirst(nn::Builder &B, CastOp Op) {
  Value Wide = getNarrowed(Op);
  if (!Wide)
    return {};
  Operation *Source = Wide.getDefiningOp();
  auto Narrow = [&](Value V) -> Value { return B.convert(V, elementOf(Op)); };
  if (isa_and_present<ReshapeOp, TransposeOp, BroadcastOp, BarrierOp>(Source))
    return rearrange(B, Source, Narrow(Source->getOperand(0)));
  auto Concat = dyn_cast_if_present<ConcatOp>(Source);
  if (Concat && llvm::all_of(Concat.getInputs(), getWidened))
    return B.concat(llvm::map_to_vector(Concat.getInputs(), Narrow),
                    Concat.getAxis());
  return {};
}

template <typename OpT, Value (*Identity)(nn::Builder &, OpT)>
static LogicalResult rewriteBy(OpT Op, PatternRewriter &Rewriter) {
  nn::Builder B(Op.getLoc(), Rewriter);
  Value Replacement = Identity(B, Op);
  if (!Replacement)
    return Rewriter.notifyMatchFailure(Op, "the identity does not apply");
  Rewriter.replaceOp(Op, Replacement);
  return success();
}

namespace {
struct Simplify : impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    int64_t Before = countComputing(getOperation());
    RewritePatternSet Identities(&getContext());
    Identities.add(rewriteBy<PowOp, expandPower>);
    Identities.add(rewriteBy<TransposeOp, swapMatmul>);
    Identities.add(rewriteBy<TransposeOp, dropIdleTranspose>);
    Identities.add(rewriteBy<AddOp, joinPadded>);
    Identities.add(rewriteBy<CastOp, narrowFirst>);
    Identities.add(rewriteBy<SelectOp, selectNarrow>);
    Identities.add(rewriteBy<ReshapeOp, widenLast>);
    Identities.add(rewriteBy<TransposeOp, widenLast>);
    Identities.add(rewriteBy<BroadcastOp, widenLast>);
    Identities.add(rewriteBy<SliceOp, widenLast>);
    Identities.add(rewriteBy<GatherOp, widenLast>);
    Identities.add(rewriteBy<BarrierOp, widenLast>);
    // What it leaves unsimplified is still correct.
    (void)applyPatternsGreedily(
        getOperation(), std::move(Identities),
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));

    IRRewriter Rewriter(&getContext());
    DominanceInfo Dominance;
    eliminateCommonSubExpressions(Rewriter, Dominance, getOperation());
    int64_t After = countComputing(getOperation());
    Remark.count(getOperation(), "ops", After);
    if (After < Before)
      Remark.decided(getOperation(),
                     "{0} of {1} ops were dropped, since they were constant, "
                     "unused or equal to others",
                     Before - After, Before);
  }
};
} // namespace

} // namespace ingot
