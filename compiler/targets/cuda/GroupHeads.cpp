/// \file
/// Where heads share a key and a value, has the attention sum their gradients
/// in its registers.

#include "compiler/analysis/Views.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "compiler/targets/cuda/SelectAttention.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_GROUPHEADSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("group-heads");

/// A block takes its heads in turn, so more would leave too few blocks.
static constexpr int64_t MostInGroup = 8;

/// The sum over neighbouring heads that is all that \p Gradient is for.
static ReduceOp findSumOfHeads(Value Gradient) {
  Value V = Gradient;
  while (V.hasOneUse() &&
         (isa<ReshapeOp>(*V.user_begin()) ||
          (isa<CastOp>(*V.user_begin()) && isHalf(elementOf(V)))))
    V = V.user_begin()->getResult(0);
  auto Sum = V.hasOneUse() ? dyn_cast<ReduceOp>(*V.user_begin()) : ReduceOp();
  if (!Sum || Sum.getKind() != Reduction::Sum || !elementOf(Sum).isF32())
    return {};
  ReductionSpace Space = Sum.getSpace().value_or(ReductionSpace());
  bool Fits = Space.Inner == shapeOf(Gradient)[3] &&
              shapeOf(Gradient)[2] % Space.Reduced == 0;
  return Fits ? Sum : ReduceOp();
}

/// Whether each run of \p Group heads of \p V is one head, repeated.
static bool repeatsHeads(Value V, int64_t Group) {
  ArrayRef<int64_t> Sizes = shapeOf(V);
  std::optional<View> Heads =
      View::of(View::dense(V).Base)
          .reshape({Sizes[0], Sizes[1], Sizes[2] / Group, Group, Sizes[3]});
  return Heads && Heads->Strides[3] == 0;
}

static void groupHeads(AttentionGradOp Op) {
  ReduceOp ByKey = findSumOfHeads(Op.getKeyGradient()),
           ByValue = findSumOfHeads(Op.getValueGradient());
  if (!ByKey || !ByValue ||
      ByKey.getSpace()->Reduced != ByValue.getSpace()->Reduced)
    return;
  int64_t Sharing = ByKey.getSpace()->Reduced, Group = MostInGroup;
  while (Sharing % Group != 0)
    --Group;
  if (Group == 1 || !repeatsHeads(Op.getKey(), Group) ||
      !repeatsHeads(Op.getValue(), Group))
    return;
  if (isInStep(Op))
    Remark.passed(Op.getLoc(),
                  "this attention sums the gradients of {0} heads that share "
                  "a key and a value, and stores only the sums",
                  Group);

  nn::Builder B(Op.getLoc(), Op.getOperation());
  SmallVector<Value> Operands(Op->getOperands());
  for (Value &Shared : MutableArrayRef(Operands).slice(1, 2))
    Shared = B.slice(Shared, 2, 0, shapeOf(Shared)[2] / Group, Group);
  auto New = AttentionGradOp::create(B, Operands, Op.getProperties());
  Op.getQueryGradient().replaceAllUsesWith(New.getQueryGradient());
  for (auto [Sum, Partial] : {std::pair(ByKey, New.getKeyGradient()),
                              {ByValue, New.getValueGradient()}}) {
    ReductionSpace Space = Sum.getSpace().value();
    Value Rest = B.toF32(
        B.reshape(Partial, {Space.Outer, Sharing / Group, Space.Inner}));
    if (Sharing != Group)
      Rest = B.reduce(Reduction::Sum, Rest, 1);
    Sum.replaceAllUsesWith(Value(B.reshape(Rest, shapeOf(Sum))));
  }
}

namespace {
struct GroupHeads : impl::GroupHeadsPassBase<GroupHeads> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](AttentionGradOp Op) {
      if (!Op.getPacked() && !whyNotOnTensorCores(Op, Chip))
        groupHeads(Op);
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace ingot
