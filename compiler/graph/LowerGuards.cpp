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

static bool updates(PutRowsOp Put, WriteOp Write) {
  auto Old = Put.getTable().getDefiningOp<ReadOp>();
  return Old && Old.getGlobal() == Write.getGlobal();
}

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
      if (auto Put = New.getDefiningOp<PutRowsOp>();
          Put && updates(Put, Write)) {
        if (isInStep(Write) && !Write.getGlobal().contains('$'))
          Remark.decided(Write.getLoc(),
                         "a step updates only the rows of '{0}' that it looks "
                         "up: at most {1} of {2}",
                         Write.getGlobal(), countOf(Put.getIndices()),
                         shapeOf(New).front());
        New = B.make<PutRowsOp>(
            Put.getTable(), Put.getUpdates(),
            B.select(Write.getGuard(), Put.getIndices(), -1.0));
      } else {
        New = B.select(Write.getGuard(), New,
                       B.make<ReadOp>(New.getType(), Write.getGlobalAttr()));
      }
      Write.getValueMutable().assign(New);
      Write.getGuardMutable().clear();
      ++Guarded;
    });
    Remark.count(getOperation(), "guarded-writes", Guarded);
  }
};
} // namespace

} // namespace ingot
