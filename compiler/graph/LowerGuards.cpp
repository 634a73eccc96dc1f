/// \file
/// Turns a guarded write into a plain write of a choice.

#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_LOWERGUARDSPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("lower-guards");

namespace {
struct LowerGuards : impl::LowerGuardsPassBase<LowerGuards> {
  void runOnOperation() override {
    // Writing the old value back costs nothing more: an update reads it anyway.
    int64_t Guarded = 0;
    getOperation().walk([&](WriteOp Write) {
      if (!Write.getGuard())
        return;
      nn::Builder B(Write.getLoc(), Write.getOperation());
      Value New = Write.getValue();
      Value Old = B.make<ReadOp>(New.getType(), Write.getGlobalAttr());
      Write.getValueMutable().assign(B.select(Write.getGuard(), New, Old));
      Write.getGuardMutable().clear();
      ++Guarded;
    });
    Remark.count(getOperation(), "guarded-writes", Guarded);
  }
};
} // namespace

} // namespace ingot
