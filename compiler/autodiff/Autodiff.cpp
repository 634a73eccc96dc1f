/// \file
/// The reverse sweep. What each op contributes is in the rules beside this
/// file.

#include "compiler/autodiff/Passes.h"
#include "compiler/autodiff/Rules.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_AUTODIFFPASS
#include "compiler/autodiff/Passes.h.inc"

static constexpr Remarks Remark("autodiff");

/// The values of \p Forward that vary smoothly with its arguments.
static DenseSet<Value> findActive(Block &Forward) {
  DenseSet<Value> Active(llvm::from_range, Forward.getArguments());
  for (Operation &Op : Forward.without_terminator())
    if (!isa<DetachOp>(Op) && isa<FloatType>(elementOf(Op.getResult(0))) &&
        llvm::any_of(Op.getOperands(),
                     [&](Value V) { return Active.contains(V); }))
      Active.insert(Op.getResult(0));
  return Active;
}

static bool rearranges(Operation *Op) {
  return isa<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, ConcatOp, GatherOp,
             PatchesOp, BarrierOp>(Op);
}

/// Keeps the rule of the op that made \p Result from reading a 16-bit copy,
/// unless that tells it the same. A ReLU's rule reads only whether it is 0, and
/// bf16 has the exponents of f32.
static void hideCopies(Value Result) {
  while (CastOp Copy = findStored(Result)) {
    if (Result.getDefiningOp<ReluOp>() && elementOf(Copy).isBF16())
      return;
    Copy->removeAttr(StoredAttribute);
  }
}

/// Appends the backward pass to the region and gives the parameters' gradients.
static FailureOr<SmallVector<Value>> sweep(GradOp Grad) {
  Block &Forward = *Grad.getBody();
  DenseSet<Value> Active = findActive(Forward);
  auto Ops = llvm::to_vector(llvm::make_pointer_range(Forward));

  nn::Builder B(Grad.getLoc(), Forward.getTerminator());
  bool Trains =
      !Grad.getParameters().empty() && isa<EntryOp>(Grad->getParentOp());
  if (Trains)
    BackwardStartOp::create(B);
  DenseMap<Value, Value> Gradients;
  // The values that some part of the loss reads without rounding them.
  DenseSet<Value> ReadExactly;
  auto Accumulate = [&](Value Of, Value Part, bool IsExact) {
    if (!Part || !Active.contains(Of))
      return;
    if (IsExact)
      ReadExactly.insert(Of);
    Value &Sum = Gradients[Of];
    Sum = Sum ? Value(B(Sum) + Part) : Part;
  };

  for (auto [Objective, Seed] :
       llvm::zip(Ops.pop_back_val()->getOperands(), Grad.getSeeds()))
    Accumulate(Objective, Seed, /*IsExact=*/true);
  for (Operation *Op : llvm::reverse(Ops)) {
    Value Gradient = Gradients.lookup(Op->getResult(0));
    if (!Gradient)
      continue;
    auto Rule = dyn_cast<Differentiable>(Op);
    if (!Rule)
      return Op->emitOpError("has no derivative");
    B.setLoc(Trains ? inPhase(Op->getLoc(), Phase::Backward) : Op->getLoc());
    bool IsReadExactly = ReadExactly.contains(Op->getResult(0));
    bool ReadsExactly =
        rearranges(Op) ? IsReadExactly : !Op->hasAttr(StoredAttribute);
    if (IsReadExactly && !rearranges(Op))
      hideCopies(Op->getResult(0));
    SmallVector<Value> Parts = Rule.pullBack(B, Gradient);
    for (auto [Operand, Part] : llvm::zip(Op->getOperands(), Parts))
      Accumulate(Operand, Part, ReadsExactly);
  }

  if (Trains)
    for (Operation *Op : Ops)
      Op->setLoc(inPhase(Op->getLoc(), Phase::Forward));
  B.setLoc(Grad.getLoc());
  return llvm::map_to_vector(Forward.getArguments(), [&](Value Parameter) {
    Value Gradient = Gradients.lookup(Parameter);
    return Gradient ? Gradient : Value(B.constantLike(0, Parameter));
  });
}

static LogicalResult expand(RewriterBase &Rewriter, GradOp Grad) {
  FailureOr<SmallVector<Value>> Gradients = sweep(Grad);
  if (failed(Gradients))
    return failure();
  Operation *Yield = Grad.getBody()->getTerminator();
  Yield->insertOperands(Yield->getNumOperands(), *Gradients);
  Rewriter.inlineBlockBefore(Grad.getBody(), Grad, Grad.getParameters());
  Rewriter.replaceOp(Grad, Yield->getOperands());
  Rewriter.eraseOp(Yield);
  return success();
}

namespace {
struct Autodiff : impl::AutodiffPassBase<Autodiff> {
  void runOnOperation() override {
    IRRewriter Rewriter(&getContext());
    auto Expand = [&](GradOp Grad) {
      return WalkResult(expand(Rewriter, Grad));
    };
    if (getOperation().walk(Expand).wasInterrupted())
      return signalPassFailure();
    int64_t Added = 0;
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      // Rules build a gradient for every operand, wanted or not.
      eraseDeadOps(Entry);
      Added += llvm::count_if(Entry.getOps<MatmulOp>(), [](MatmulOp Op) {
        return phaseOf(Op.getLoc()) == Phase::Backward;
      });
    }
    Remark.decided(getOperation(),
                   "the backward pass adds {0}, since it needs a gradient only "
                   "between a trained parameter and the loss",
                   formatNoun(Added, "matmul", "matmuls"));
    Remark.count(getOperation(), "backward-matmuls", Added);
  }
};
} // namespace

void registerDerivatives(DialectRegistry &Registry) {
  Registry.addExtension(+[](MLIRContext *Context, NNDialect *) {
    attachElementwiseRules(*Context);
    attachLinearRules(*Context);
    attachCompositeRules(*Context);
    attachWindowRules(*Context);
  });
}

} // namespace ingot
