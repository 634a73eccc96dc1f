/// \file
/// Gives each library convolution one type, as cuDNN needs.

#include "compiler/graph/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SETTLECONVOLUTIONSPASS
#include "compiler/graph/Passes.h.inc"

static void settleTypes(LibraryConvOp Call) {
  Type Element = elementOf(Call.getLhs());
  Value Sums = Call.getResult();
  if (Element == elementOf(Sums))
    return;
  auto Narrowed =
      Sums.hasOneUse() ? dyn_cast<CastOp>(*Sums.user_begin()) : CastOp();
  if (Narrowed && elementOf(Narrowed) == Element) {
    Sums.setType(Narrowed.getType());
    Narrowed.getResult().replaceAllUsesWith(Sums);
    return Narrowed.erase();
  }
  // TensorFloat-32 holds every f16 and bf16 exactly, so these are the same
  // products, and still on tensor cores.
  nn::Builder B(Call.getLoc(), Call.getOperation());
  for (OpOperand &Use : Call->getOpOperands())
    Use.set(B.toF32(Use.get()));
  Call.setTf32(true);
}

namespace {
struct SettleConvolutions
    : impl::SettleConvolutionsPassBase<SettleConvolutions> {
  void runOnOperation() override {
    SmallVector<LibraryConvOp> Convolutions;
    getOperation().walk(
        [&](LibraryConvOp Call) { Convolutions.push_back(Call); });
    llvm::for_each(Convolutions, settleTypes);
  }
};
} // namespace

} // namespace ingot
