/// \file
/// Gives each library convolution one type, as cuDNN needs.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SETTLECONVOLUTIONSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("settle-convolutions");

static void settleTypes(LibraryConvOp Call) {
  Type Element = elementOf(Call.getLhs());
  Value Sums = Call.getResult();
  if (Element == elementOf(Sums))
    return;
  auto Narrowed =
      Sums.hasOneUse() ? dyn_cast<CastOp>(*Sums.user_begin()) : CastOp();
  if (Narrowed && elementOf(Narrowed) == Element) {
    if (isInStep(Call))
      Remark.passed(Call.getLoc(), "this convolution reads and writes {0}",
                    Element);
    Sums.setType(Narrowed.getType());
    Narrowed.getResult().replaceAllUsesWith(Sums);
    return Narrowed.erase();
  }
  if (isInStep(Call))
    Remark.missed(Call.getLoc(), "this convolution reads f32 copies of its "
                                 "operands, since its result is needed in f32");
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
