/// \file
/// Gives matmuls their 16-bit operands, now that all gradients exist.

#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_NARROWMATMULSPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("narrow-matmuls");

template <typename OpT>
static void narrowOperands(OpT Op) {
  Type Half = getHalfType(Op.getPrecision(), Op.getContext());
  if (!Half)
    return;
  if (isInStep(Op))
    Remark.passed(Op.getLoc(), "this matmul reads its operands in {0}", Half);
  nn::Builder B(Op.getLoc(), Op.getOperation());
  for (OpOperand &Use : Op->getOpOperands().take_front(2))
    Use.set(B.convert(Use.get(), Half));
}

namespace {
struct NarrowMatmuls : impl::NarrowMatmulsPassBase<NarrowMatmuls> {
  void runOnOperation() override {
    getOperation().walk(&narrowOperands<MatmulOp>);
    getOperation().walk(&narrowOperands<GroupedMatmulOp>);
    getOperation().walk([](CastOp Op) { Op->removeAttr(StoredAttribute); });
  }
};
} // namespace

} // namespace ingot
