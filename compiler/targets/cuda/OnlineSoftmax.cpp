/// \file
/// Lets the kernel of a long softmax read its row twice, and not three times.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_ONLINESOFTMAXPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("online-softmax");

/// The value that has the same numbers as \p V, in the same order.
static Value findOrigin(Value V) {
  while (V.getDefiningOp<ReshapeOp>() || getWidened(V))
    V = V.getDefiningOp()->getOperand(0);
  return V;
}

/// The `max(x)` of \p Sum, if that is `sum(exp(x - max(x)))` over rows.
static ReduceOp findGreatest(ReduceOp Sum, ReductionSpace Space) {
  auto Powers = findOrigin(Sum.getInput()).getDefiningOp<ExpOp>();
  auto Shifted = Powers ? Powers.getInput().getDefiningOp<SubOp>() : nullptr;
  auto Spread =
      Shifted ? Shifted.getRhs().getDefiningOp<BroadcastOp>() : nullptr;
  if (!Spread || !elementOf(Powers).isF32() ||
      Spread.getRepeat(0) != Space.Reduced)
    return {};
  auto Greatest = findOrigin(Spread.getInput()).getDefiningOp<ReduceOp>();
  bool Fits = Greatest && Greatest.getKind() == Reduction::Max &&
              Greatest.getSpace() == Space &&
              findOrigin(Greatest.getInput()) == findOrigin(Shifted.getLhs());
  return Fits ? Greatest : ReduceOp();
}

/// Has the kernel that finds \p Totals store what a mask leaves of each row's
/// loss. Then nothing needs the totals of the rows that it excludes.
static void storeMasked(Value Totals) {
  llvm::SetVector<Value> PerRow;
  PerRow.insert(Totals);
  SmallVector<SelectOp> Masked;
  for (size_t Next = 0; Next < PerRow.size(); ++Next) {
    for (Operation *User : PerRow[Next].getUsers()) {
      auto Choice = dyn_cast<SelectOp>(User);
      if (Choice && getConstant(Choice.getOnFalse()))
        Masked.push_back(Choice);
      else if (isa<ReshapeOp>(User) || User->hasTrait<OpTrait::Elementwise>())
        PerRow.insert(User->getResult(0));
    }
  }
  for (SelectOp Choice : Masked) {
    OpBuilder B(Choice->getNextNode());
    auto Copy = CopyOp::create(B, Choice.getLoc(), Choice.getResult());
    Choice.getResult().replaceAllUsesExcept(Copy, Copy);
  }
}

namespace {
struct OnlineSoftmax : impl::OnlineSoftmaxPassBase<OnlineSoftmax> {
  using Base::Base;

  void runOnOperation() override {
    int64_t Found = 0;
    SmallVector<Value> Sums;
    getOperation().walk([&](ReduceOp Sum) {
      ReductionSpace Space = Sum.getSpace().value_or(ReductionSpace());
      if (Sum.getKind() != Reduction::Sum || Space.Inner != 1 ||
          Space.Reduced < LeastColumns)
        return;
      ReduceOp Greatest = findGreatest(Sum, Space);
      if (!Greatest)
        return;
      nn::Builder B(Sum.getLoc(), Sum.getOperation());
      Value Totals =
          B.reduce(Reduction::ExpSum, Greatest.getInput(), Greatest.getAxes());
      Sum.replaceAllUsesWith(Value(B.reshape(Totals, shapeOf(Sum))));
      Sums.push_back(Totals);
      Found += isInStep(Sum) ? 1 : 0;
    });
    llvm::for_each(Sums, storeMasked);
    eraseDeadOps(getOperation());
    Remark.count(getOperation(), "softmaxes", Found);
  }
};
} // namespace

} // namespace ingot
