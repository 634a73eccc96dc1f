#include "compiler/targets/cuda/SelectAttention.h"

#include "compiler/graph/ExpandAttention.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/Chips.h"
#include "compiler/targets/cuda/Passes.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SELECTATTENTIONPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("select-attention");

template <typename OpT>
static std::optional<StringRef> findObstacle(OpT Op) {
  constexpr int64_t MostFeatures = 128, MostTimes = 1 << 30;
  if (elementOf(Op.getQuery()) !=
      getHalfType(Op.getPrecision(), Op.getContext()))
    return "it does not multiply in bf16 or f16";
  for (Value Each : {Op.getQuery(), Op.getValue()}) {
    if (shapeOf(Each)[3] % 8 != 0 || shapeOf(Each)[3] > MostFeatures)
      return "the size of a head is not a multiple of 8 up to 128";
    if (shapeOf(Each)[1] > MostTimes)
      return "it has over 2^30 positions";
  }
  // The kernel finds the greatest score, and hides keys, before it scales.
  double Scale = Op.getScale().convertToDouble();
  if (!(Scale >= 1e-30 && Scale <= 1e30))
    return "its scale is not between 1e-30 and 1e30";
  return std::nullopt;
}

std::optional<StringRef> whyNotOnTensorCores(Operation *Op, unsigned Chip) {
  if (Chip < cuda::FirstWithTiles)
    return "the target has a chip before sm_80";
  if (auto Forward = dyn_cast<AttentionOp>(Op))
    return findObstacle(Forward);
  return findObstacle(cast<AttentionGradOp>(Op));
}

std::optional<StringRef> whyNotFused(Operation *Op) {
  // A warp's registers hold one row of each tensor.
  constexpr int64_t MostFeatures = 1024;
  for (Value Each : Op->getOperands().take_front(3))
    if (shapeOf(Each)[3] > MostFeatures)
      return "the size of a head is over 1024";
  return std::nullopt;
}

static std::string describePath(Operation *Op, unsigned Chip) {
  if (std::optional<StringRef> Why = whyNotFused(Op))
    return "on the plain path, with scores in memory, since " + Why->str();
  if (std::optional<StringRef> Why = whyNotOnTensorCores(Op, Chip))
    return "fused in f32, with no scores in memory, and not on tensor cores "
           "since " +
           Why->str();
  return "fused on tensor cores, with no scores in memory";
}

namespace {
struct SelectAttention : impl::SelectAttentionPassBase<SelectAttention> {
  using Base::Base;

  void runOnOperation() override {
    std::map<std::string, SmallVector<Operation *>> Paths;
    getOperation().walk([&](AttentionOp Op) {
      if (isInStep(Op))
        Paths[describePath(Op, Chip)].push_back(Op);
    });
    for (const auto &[Path, Ops] : Paths) {
      std::string Text =
          formatNoun(std::ssize(Ops), "attention runs ", "attentions run ") +
          Path;
      if (whyNotOnTensorCores(Ops.front(), Chip))
        Remark.declined(Ops.front()->getLoc(), "{0}", Text);
      else
        Remark.decided(Ops.front()->getLoc(), "{0}", Text);
    }
    expandAttentions(getOperation(),
                     [](Operation *Op) { return whyNotFused(Op).has_value(); });
  }
};
} // namespace

} // namespace ingot
