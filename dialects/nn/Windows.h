/// \file
/// What the ops that slide a window have in common.

#ifndef INGOT_DIALECTS_NN_WINDOWS_H
#define INGOT_DIALECTS_NN_WINDOWS_H

#include "dialects/nn/Ops.h"

namespace ingot::nn {

/// A unit attribute of the `mul` whose elements a depthwise convolution sums,
/// by which they are counted as multiply-adds.
inline constexpr llvm::StringLiteral ConvolvedAttribute = "nn.convolved";

/// How many windows fit along an axis that is padded at both ends. It is not
/// positive if none does.
inline int64_t countWindows(int64_t Size, int64_t Taps, int64_t Stride,
                            int64_t Padding, int64_t Dilation) {
  return llvm::divideFloorSigned(Size + 2 * Padding - Dilation * (Taps - 1) - 1,
                                 Stride) +
         1;
}

/// The convolution that an op computes, or computes a gradient of.
struct Convolution {
  explicit Convolution(ConvOp Op)
      : Convolution(Op, Op.getInput(), Op.getWeight(), Op.getResult()) {}
  explicit Convolution(ConvInputGradOp Op)
      : Convolution(Op, Op.getResult(), Op.getWeight(), Op.getGradient()) {}
  explicit Convolution(ConvWeightGradOp Op)
      : Convolution(Op, Op.getInput(), Op.getResult(), Op.getGradient()) {}

  /// The shapes of the forward convolution's tensors.
  llvm::ArrayRef<int64_t> Input, Weight, Output;
  llvm::ArrayRef<int64_t> Stride, Padding, Dilation;
  int64_t Groups;
  Precision Format;

private:
  template <typename OpT>
  Convolution(OpT Op, mlir::Value Input, mlir::Value Weight, mlir::Value Output)
      : Input(shapeOf(Input)), Weight(shapeOf(Weight)), Output(shapeOf(Output)),
        Stride(Op.getStride()), Padding(Op.getPadding()),
        Dilation(Op.getDilation()), Groups(Op.getGroupsAttr().getInt()),
        Format(Op.getPrecision()) {}
};

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_WINDOWS_H
