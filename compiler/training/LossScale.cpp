/// \file
/// Loss scaling, as dataflow on the device.

#include "compiler/support/Remarks.h"
#include "compiler/training/Globals.h"
#include "compiler/training/Passes.h"
#include "dialects/nn/Loops.h"
#include "runtime/abi/Names.h"
#include "llvm/ADT/SmallString.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_LOSSSCALEPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("loss-scale");

static bool isFixed(UpdateScaleOp Op) {
  return Op.getInitial() == Op.getFloor() &&
         Op.getGrowth().convertToDouble() == 1;
}

/// rule(dy) -> scale * rule(dy / scale)
///
/// A rule that clips, for one, must see the true gradient.
static void hideScale(CustomGradientOp Op, Value Outside) {
  if (Op.isLinear())
    return;
  Value Scale = bringInto(Op->getBlock(), Outside), Incoming = Op.getIncoming();
  nn::Builder B(Op.getLoc(), Op.getContext());
  B.setInsertionPointAfterValue(Incoming);
  auto Uses = llvm::to_vector(llvm::make_pointer_range(Incoming.getUses()));
  Value True = B.convert(B.toF32(Incoming) / Scale, elementOf(Incoming));
  for (OpOperand *Use : Uses)
    if (Use != &Op.getIncomingMutable())
      Use->set(True);
  B.setInsertionPoint(Op);
  for (OpOperand &Use : Op.getGradientsMutable())
    Use.set(B.convert(B.toF32(Use.get()) * Scale, elementOf(Use.get())));
}

static void scale(GradOp Grad, Value Scale) {
  Grad.walk([&](CustomGradientOp Op) { hideScale(Op, Scale); });
  nn::Builder B(Grad.getLoc(), Grad.getOperation());
  for (OpOperand &Seed : Grad.getSeedsMutable())
    Seed.set(B(Seed.get()) * B.convert(Scale, elementOf(Seed.get())));
  Expr Inverse = 1.0 / B(Scale);
  B.setInsertionPointAfter(Grad);
  for (auto [Gradient, Parameter] :
       llvm::zip_equal(Grad.getGradients(), Grad.getParameters())) {
    auto Uses = llvm::to_vector(llvm::make_pointer_range(Gradient.getUses()));
    B.setLoc(Parameter.getLoc());
    Value Unscaled = B(Gradient) * B.convert(Inverse, elementOf(Gradient));
    for (OpOperand *Use : Uses)
      Use->set(Unscaled);
  }
}

/// Writes the next scale and its age.
static void adjust(nn::Builder &B, Globals &Known, UpdateScaleOp Op, Expr Scale,
                   Value IsFinite) {
  GlobalOp AgeGlobal =
      Known.get(Role::Optimizer, abi::LossScaleAge, B.getI64Type());
  GlobalOp ScaleGlobal =
      Known.get(Role::Optimizer, abi::LossScale, B.getF32Type());
  Expr Age = Globals::read(B, AgeGlobal), Older = Age + 1.0;
  Expr IsDue =
      B.compare(Predicate::Ge, Older,
                B.integer(Op.getIntervalAttr().getInt(), B.getI64Type()));
  // With no gradient to overflow, the scale itself would, and never come back.
  constexpr double Ceiling = 1e30;
  Expr Grown = Scale * Op.getGrowth().convertToDouble();
  Expr Grows = B.binary<AndOp>(IsDue, B.compare(Predicate::Le, Grown, Ceiling));
  Expr Lowered = B.binary<MaximumOp>(Scale * Op.getBackoff().convertToDouble(),
                                     Op.getFloor().convertToDouble());
  Expr NextScale = B.select(IsFinite, B.select(Grows, Grown, Scale), Lowered);
  Expr NextAge = B.select(IsFinite, B.select(IsDue, 0.0, Older), 0.0);
  Globals::write(B, ScaleGlobal, B.select(Op.getTelling(), NextScale, Scale));
  Globals::write(B, AgeGlobal, B.select(Op.getTelling(), NextAge, Age));

  for (auto Entry : Op->getParentOfType<ModuleOp>().getOps<EntryOp>()) {
    if (Entry.getKind() != EntryKind::Prepare || !isInStep(Op))
      continue;
    OpBuilder::InsertionGuard Restore(B);
    B.setInsertionPointToEnd(Entry.getBody());
    Globals::write(
        B, ScaleGlobal,
        B.constant(Op.getInitial().convertToDouble(), B.getF32Type()));
    Globals::write(B, AgeGlobal, B.integer(0, B.getI64Type()));
  }
}

static void explain(UpdateScaleOp Op) {
  auto Print = [](const APFloat &Number) {
    SmallString<16> Text;
    Number.toString(Text, /*FormatPrecision=*/9, /*FormatMaxPadding=*/9);
    return Text.str().str();
  };
  if (isFixed(Op))
    Remark.decided(Op.getLoc(),
                   "the loss scale is fixed at {0}, so a gradient that "
                   "overflows stops the run",
                   Print(Op.getInitial()));
  else
    Remark.decided(
        Op.getLoc(),
        "the loss scale starts at {0}; an overflow skips the step and "
        "multiplies it by {1}, down to {2}, and {3} updates in a row by {4}",
        Print(Op.getInitial()), Print(Op.getBackoff()), Print(Op.getFloor()),
        Op.getInterval(), Print(Op.getGrowth()));
}

static void expand(Globals &Known, UpdateScaleOp Op) {
  if (isInStep(Op))
    explain(Op);
  nn::Builder B(Op.getLoc(), Op.getContext());
  B.setInsertionPointToStart(Op->getBlock());
  Type F32 = B.getF32Type(), I32 = B.getI32Type();
  Expr Scale =
      isFixed(Op)
          ? B.constant(Op.getInitial().convertToDouble(), F32)
          : Globals::read(B, Known.get(Role::Optimizer, abi::LossScale, F32));
  for (GradOp Grad : Op->getBlock()->getOps<GradOp>())
    scale(Grad, Scale);

  B.setInsertionPoint(Op);
  Expr IsFinite = B.compare(Predicate::Lt, Op.getNorm(), HUGE_VAL);
  Expr Overflows = apply<NotOp>(IsFinite);
  Expr Fails =
      B.binary<AndOp>(Overflows, B.compare(Predicate::Le, Scale,
                                           Op.getFloor().convertToDouble()));
  if (!isFixed(Op))
    adjust(B, Known, Op, Scale, IsFinite);
  Globals::write(B, Known.get(Role::Report, abi::report::LossScale, F32),
                 Scale);
  Globals::write(B, Known.get(Role::Report, abi::report::Skipped, I32),
                 B.convert(Overflows, I32));
  Op->replaceAllUsesWith(ValueRange{IsFinite, Fails});
  Op.erase();
}

namespace {
struct LossScale : impl::LossScalePassBase<LossScale> {
  void runOnOperation() override {
    Globals Known(getOperation());
    for (EntryOp Step : findSteps(getOperation()))
      for (auto Op : llvm::make_early_inc_range(Step.getOps<UpdateScaleOp>()))
        expand(Known, Op);
  }
};
} // namespace

} // namespace ingot
