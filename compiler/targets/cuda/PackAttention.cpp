/// \file
/// Where a query, a key and a value are parts of one tensor, has the attention
/// write its gradients straight into that tensor's.

#include "compiler/analysis/Views.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_PACKATTENTIONPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("pack-attention");

/// The op whose results, reshaped at most, are just the pieces of \p Concat.
static AttentionGradOp findJoined(ConcatOp Concat) {
  SmallVector<Value> Pieces;
  for (Value Piece : Concat.getInputs())
    Pieces.push_back(View::dense(Piece).Base);
  auto Op = Pieces.front().getDefiningOp<AttentionGradOp>();
  return Op && !Op.getPacked() && llvm::equal(Pieces, Op.getResults())
             ? Op
             : AttentionGradOp();
}

static void pack(ConcatOp Concat) {
  AttentionGradOp Op = findJoined(Concat);
  if (!Op)
    return;
  int64_t Rows = countOf(shapeOf(Concat).take_front(Concat.getAxis()));
  // A kernel stores one head's features together.
  if (llvm::any_of(Op.getResults(), [&](Value Gradient) {
        return countOf(Gradient) / Rows % shapeOf(Gradient).back() != 0;
      }))
    return Remark.missed(Op.getLoc(),
                         "the gradients of this attention are copied together, "
                         "since a head's features would not be adjacent");
  Remark.passed(
      Op.getLoc(),
      "this attention stores its three gradients side by side, with no copy");

  nn::Builder B(Op.getLoc(), Op.getOperation());
  AttentionGradOp::Properties Settings = Op.getProperties();
  Settings.packed = B.getI64IntegerAttr(Rows);
  Value Packed =
      AttentionGradOp::create(B, Op->getOperands(), Settings).getResult(0);
  Concat.getResult().replaceAllUsesWith(B.reshape(Packed, shapeOf(Concat)));
  Concat.erase();
  int64_t Start = 0;
  for (Value Gradient : Op.getResults()) {
    int64_t Columns = countOf(Gradient) / Rows;
    Gradient.replaceAllUsesWith(
        B.reshape(B.slice(Packed, 1, Start, Columns), shapeOf(Gradient)));
    Start += Columns;
  }
  Op.erase();
}

namespace {
struct PackAttention : impl::PackAttentionPassBase<PackAttention> {
  void runOnOperation() override {
    getOperation().walk(pack);
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace ingot
