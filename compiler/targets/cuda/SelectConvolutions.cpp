/// \file
/// Turns convolutions and their gradients into nn.library_conv.

#include "compiler/graph/Convolutions.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/Chips.h"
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
/// one. This is room for a copy of each tensor with its channels padded for
/// tensor cores, for tables of offsets, and for the partial sums of a weight's
/// gradient.
static int64_t estimateWorkspace(const Convolution &C, ConvPart Part,
                                 Type Element) {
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
  int64_t Bytes =
      Spare + bytesOf(Element) * (Images(C.Input) + Images(C.Output) + Filter);
  // A larger filter keeps the GPU busy with fewer splits.
  if (Part == ConvPart::Filter)
    Bytes += std::min(MostSplits * Filter * Float, 64 * Mebibyte);
  return Bytes;
}

static bool isOnlyRounded(Value Sums, Type Half) {
  return llvm::all_of(Sums.getUsers(), [&](Operation *User) {
    if (isa<ReshapeOp, TransposeOp>(User))
      return isOnlyRounded(User->getResult(0), Half);
    return isa<CastOp>(User) && elementOf(User->getResult(0)) == Half;
  });
}

/// Gives the result in f32. TensorFloat-32 holds every f16 and bf16 exactly, so
/// on widened operands it gives the same products.
static Value callLibrary(nn::Builder &B, Operation *Op, const Convolution &C,
                         ConvPart Part, Type Element) {
  Value Lhs = Op->getOperand(0), Rhs = Op->getOperand(1);
  Shape Sizes(shapeOf(Op->getResult(0)));
  if (Part == ConvPart::Filter)
    std::rotate(Sizes.begin() + 1, Sizes.begin() + 2, Sizes.end());
  else
    Rhs = B.transpose(Rhs, {0, 2, 3, 1});
  Type Half = getHalfType(C.Format, Op->getContext());
  for (Value *Operand : {&Lhs, &Rhs})
    *Operand = B.convert(B.convert(*Operand, Half ? Half : Element), Element);
  Type Workspace =
      RankedTensorType::get(estimateWorkspace(C, Part, Element),
                            B.getIntegerType(8, /*isSigned=*/false));
  Value Result = LibraryConvOp::create(
                     B, RankedTensorType::get(Sizes, Element), Workspace, Part,
                     Lhs, Rhs, C.Stride, C.Padding, C.Dilation, C.Groups,
                     Element.isF32() && C.Format != Precision::F32)
                     .getResult();
  if (Part == ConvPart::Filter)
    Result = B.transpose(Result, {0, 3, 1, 2});
  return B.toF32(Result);
}

namespace {
struct SelectConvolutions
    : impl::SelectConvolutionsPassBase<SelectConvolutions> {
  using Base::Base;

  template <typename OpT>
  void select(OpT Op, ConvPart Part) {
    Convolution C(Op);
    if (!fitsLibrary(C)) {
      if (Declined.insert(Op.getLoc()).second)
        Remark.declined(
            Op.getLoc(),
            "this convolution is too large for cuDNN's 32-bit sizes, "
            "so it runs as matmuls");
      return;
    }
    // Enough for each multiprocessor to have a few tiles.
    constexpr int64_t MostPartialSums = 1 << 22;
    nn::Builder B(Op.getLoc(), Op.getOperation());
    Type Half = getHalfType(C.Format, Op.getContext());
    Value Result;
    if (Half && isOnlyRounded(Op, Half)) {
      Result = callLibrary(B, Op, C, Part, Half);
    } else if (Half && Chip >= cuda::FirstWithTiles) {
      Result = decomposeConvolution(B, Op, MostPartialSums);
      Lowered += isInStep(Op);
    } else {
      Result = callLibrary(B, Op, C, Part, B.getF32Type());
    }
    Op.getResult().replaceAllUsesWith(Result);
    Op.erase();
  }

  void runOnOperation() override {
    Declined.clear();
    Lowered = 0;
    getOperation().walk([&](Operation *Op) {
      if (auto Forward = dyn_cast<ConvOp>(Op))
        select(Forward, ConvPart::Forward);
      else if (auto Data = dyn_cast<ConvInputGradOp>(Op))
        select(Data, ConvPart::Data);
      else if (auto Filter = dyn_cast<ConvWeightGradOp>(Op))
        select(Filter, ConvPart::Filter);
    });
    if (int64_t Calls = countInStep<LibraryConvOp>(getOperation()))
      Remark.decided(getOperation(),
                     "convolutions and their gradients run as {0} to cuDNN, "
                     "since it needs no matrix of patches",
                     formatNoun(Calls, "call", "calls"));
    if (Lowered != 0)
      Remark.decided(
          getOperation(),
          "Ingot's own code computes {0} from 16-bit operands, since "
          "cuDNN would need f32 copies to give sums in f32",
          formatNoun(Lowered, "convolution or gradient",
                     "convolutions and gradients"));
  }

  /// The places that a remark has been made about.
  DenseSet<Location> Declined;
  int64_t Lowered = 0;
};
} // namespace

} // namespace ingot
