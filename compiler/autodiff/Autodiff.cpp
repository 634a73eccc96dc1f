/// \file
/// Expands each grad op. What each op contributes is in the rules beside this
/// file.

#include "compiler/autodiff/Passes.h"
#include "compiler/autodiff/Rules.h"
#include "compiler/autodiff/Sweep.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Slices.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_AUTODIFFPASS
#include "compiler/autodiff/Passes.h.inc"

static constexpr Remarks Remark("autodiff");

/// One for all the objectives that reach the same parameters.
static SmallVector<Goal> findGoals(GradOp Grad) {
  Block &Body = *Grad.getBody();
  llvm::MapVector<Attribute, Goal> ByReach;
  for (auto [Number, Seed] : llvm::enumerate(Grad.getSeeds())) {
    Attribute Reach =
        Grad.getReaches() ? Grad.getReachesAttr()[Number] : Attribute();
    Goal &Own = ByReach[Reach];
    Own.Objectives.push_back(Body.getTerminator()->getOperand(Number));
    Own.Seeds.push_back(Seed);
  }
  for (auto &[Reach, Own] : ByReach)
    if (!Reach)
      llvm::append_range(Own.Sources, Body.getArguments());
    else
      for (int64_t Number : cast<DenseI64ArrayAttr>(Reach).asArrayRef())
        Own.Sources.push_back(Body.getArgument(Number));
  return llvm::to_vector(llvm::make_second_range(ByReach));
}

static LogicalResult expand(RewriterBase &Rewriter, GradOp Grad) {
  Operation *Yield = Grad.getBody()->getTerminator();
  nn::Builder B(Grad.getLoc(), Yield);
  bool Trains = !Grad.getParameters().empty() &&
                isa<EntryOp, LoopOp>(Grad->getParentOp());
  if (Trains && !Grad.getWhole())
    BackwardStartOp::create(B);
  SmallVector<Goal> Goals = findGoals(Grad);
  FailureOr<SmallVector<Value>> Parts =
      sweep(B, Goals, Trains ? SweepKind::Training : SweepKind::Plain);
  if (failed(Parts))
    return failure();
  B.setLoc(Grad.getLoc());
  SmallVector<Value> Gradients(Grad.getParameters().size());
  for (const Value *Part = Parts->begin(); const Goal &Each : Goals)
    for (Value Source : Each.Sources) {
      Value &Sum = Gradients[cast<BlockArgument>(Source).getArgNumber()];
      if (Value Own = *Part++)
        Sum = Sum ? B(Sum) + Own : Own;
    }
  for (auto [Gradient, Parameter] :
       llvm::zip_equal(Gradients, Grad.getParameters()))
    Gradient = Gradient ? Gradient : B.constantLike(0, Parameter);
  Yield->insertOperands(Yield->getNumOperands(), Gradients);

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
      Entry.walk(
          [&](CustomGradientOp Op) { Rewriter.replaceOp(Op, Op.getOutput()); });
      // Rules build a gradient for every operand, wanted or not.
      eraseDeadOps(Entry);
      Entry.walk([&](MatmulOp Op) {
        Added +=
            isInStep(Op) && phaseOf(Op.getLoc()) == Phase::Backward ? 1 : 0;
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
