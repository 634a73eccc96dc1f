/// \file
/// Turns convolutions and their gradients into nn.library_conv.

#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Windows.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SELECTCONVOLUTIONSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("select-convolutions");

/// cuDNN states sizes, strides and places in an `int`.
static bool fitsLibrary(const Convolution &C) {
  auto Fits = [](int64_t Number) { return llvm::isInt<32>(Number); };
  return Fits(countOf(C.Input)) && Fits(countOf(C.Weight)) &&
         Fits(countOf(C.Output)) && llvm::all_of(llvm::seq(2), [&](int Axis) {
           return Fits(C.Stride[Axis]) && Fits(C.Dilation[Axis]) &&
                  Fits(C.Input[1 + Axis] + 2 * C.Padding[Axis]);
         });
}

/// Only a GPU's own cuDNN can say what it needs, and the plan is made without
/// one. This is room for an f32 copy of each tensor with its channels padded
/// for tensor cores, for tables of offsets, and for the partial sums of a
/// weight's gradient.
static int64_t estimateWorkspace(const Convolution &C, ConvPart Part) {
  constexpr int64_t Float = 4, Mebibyte = 1 << 20, Spare = 4 * Mebibyte;
  constexpr int64_t ChannelMultiple = 8, MostSplits = 256;
  auto Padded = [](int64_t Channels) {
    return llvm::divideCeilSigned(Channels, ChannelMultiple) * ChannelMultiple;
  };
  auto Images = [&](ArrayRef<int64_t> Sizes) {
    return countOf(Sizes.drop_back()) * Padded(Sizes.back());
  };
  int64_t Filter = Padded(C.Weight[0]) * Padded(C.Weight[1]) *
                   countOf(C.Weight.drop_front(2));
  int64_t Bytes = Spare + Float * (Images(C.Input) + Images(C.Output) + Filter);
  // A larger filter keeps the GPU busy with fewer splits.
  if (Part == ConvPart::Filter)
    Bytes += std::min(MostSplits * Filter * Float, 64 * Mebibyte);
  return Bytes;
}

/// \p Declined has the places that a remark has been made about.
template <typename OpT>
static void select(OpT Op, ConvPart Part, DenseSet<Location> &Declined) {
  Convolution C(Op);
  if (!fitsLibrary(C)) {
    if (Declined.insert(Op.getLoc()).second)
      Remark.declined(Op.getLoc(),
                      "this convolution is too large for cuDNN's 32-bit sizes, "
                      "so it runs as matmuls");
    return;
  }
  nn::Builder B(Op.getLoc(), Op.getOperation());
  Value Lhs = Op->getOperand(0), Rhs = Op->getOperand(1);
  Shape Sizes(shapeOf(Op.getResult()));
  if (Part == ConvPart::Filter)
    std::rotate(Sizes.begin() + 1, Sizes.begin() + 2, Sizes.end());
  else
    Rhs = B.transpose(Rhs, {0, 2, 3, 1});
  Type Half = getHalfType(C.Format, Op.getContext());
  Type Element = Half ? Half : B.getF32Type();
  Lhs = B.convert(Lhs, Element);
  Rhs = B.convert(Rhs, Element);
  Type Workspace = RankedTensorType::get(
      estimateWorkspace(C, Part), B.getIntegerType(8, /*isSigned=*/false));
  Value Result =
      LibraryConvOp::create(B, RankedTensorType::get(Sizes, B.getF32Type()),
                            Workspace, Part, Lhs, Rhs, C.Stride, C.Padding,
                            C.Dilation, C.Groups, C.Format == Precision::TF32)
          .getResult();
  if (Part == ConvPart::Filter)
    Result = B.transpose(Result, {0, 3, 1, 2});
  Op.getResult().replaceAllUsesWith(Result);
  Op.erase();
}

namespace {
struct SelectConvolutions
    : impl::SelectConvolutionsPassBase<SelectConvolutions> {
  void runOnOperation() override {
    DenseSet<Location> Declined;
    getOperation().walk([&](Operation *Op) {
      if (auto Forward = dyn_cast<ConvOp>(Op))
        select(Forward, ConvPart::Forward, Declined);
      else if (auto Data = dyn_cast<ConvInputGradOp>(Op))
        select(Data, ConvPart::Data, Declined);
      else if (auto Filter = dyn_cast<ConvWeightGradOp>(Op))
        select(Filter, ConvPart::Filter, Declined);
    });
    if (int64_t Calls = countInStep<LibraryConvOp>(getOperation()))
      Remark.decided(getOperation(),
                     "convolutions and their gradients run as {0} to cuDNN, "
                     "since it needs no matrix of patches",
                     formatNoun(Calls, "call", "calls"));
  }
};
} // namespace

} // namespace ingot
