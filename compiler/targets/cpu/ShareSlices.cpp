/// \file
/// An unrolled loop over time takes `x[:, t]` for each `t`. A slice's start is
/// part of every kernel that reads it, so each iteration of the loop would need
/// kernels of its own. A gather's index is data.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cpu/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SHARESLICESPASS
#include "compiler/targets/cpu/Passes.h.inc"

static constexpr Remarks Remark("share-slices");

static void replaceByGather(SliceOp Slice) {
  nn::Builder B(Slice.getLoc(), Slice.getOperation());
  auto Axis = static_cast<int64_t>(Slice.getAxis());
  ArrayRef<int64_t> Sizes = shapeOf(Slice.getInput());
  Value Table = B.transpose(
      B.reshape(Slice.getInput(), {countOf(Sizes.take_front(Axis)), Sizes[Axis],
                                   countOf(Sizes.drop_front(Axis + 1))}),
      {1, 0, 2});
  Value Start = B.make<DataOp>(DenseElementsAttr::get(
      RankedTensorType::get({}, B.getI64Type()), APInt(64, Slice.getStart())));
  Slice.replaceAllUsesWith(
      Value(B.reshape(B.make<GatherOp>(Table, Start), shapeOf(Slice))));
  Slice.erase();
}

namespace {
struct ShareSlices : impl::ShareSlicesPassBase<ShareSlices> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<std::pair<Value, int64_t>, SmallVector<SliceOp>> Families;
    getOperation().walk([&](SliceOp Slice) {
      if (Slice.getSize() == 1)
        Families[{Slice.getInput(), Slice.getAxis()}].push_back(Slice);
    });
    for (ArrayRef<SliceOp> Family : llvm::make_second_range(Families)) {
      if (Family.size() < LeastSlices)
        continue;
      if (SliceOp First = Family.front(); isInStep(First))
        Remark.passed(First.getLoc(),
                      "{0} slices along one axis share their kernels",
                      Family.size());
      llvm::for_each(Family, replaceByGather);
    }
  }
};
} // namespace

} // namespace ingot
