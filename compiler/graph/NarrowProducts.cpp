/// \file
/// Gives products their 16-bit operands, now that all gradients exist.

#include "compiler/graph/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_NARROWPRODUCTSPASS
#include "compiler/graph/Passes.h.inc"

static void narrowOperands(MatmulOp Op) {
  Type Half = getHalfType(Op.getPrecision(), Op.getContext());
  if (!Half)
    return;
  nn::Builder B(Op.getLoc(), Op.getOperation());
  for (OpOperand &Use : Op->getOpOperands())
    Use.set(B.convert(Use.get(), Half));
}

namespace {
struct NarrowProducts : impl::NarrowProductsPassBase<NarrowProducts> {
  void runOnOperation() override {
    getOperation().walk(&narrowOperands);
    getOperation().walk([](CastOp Op) { Op->removeAttr(StoredAttribute); });
  }
};
} // namespace

} // namespace ingot
