/// \file
/// Shape rules of patches, pooling and convolutions.

#include "dialects/nn/Windows.h"

using namespace mlir;
using namespace ingot::nn;

template <typename OpT>
static LogicalResult verifyPatches(OpT Op, ArrayRef<int64_t> Image,
                                   ArrayRef<int64_t> Patches) {
  if (Image.size() != 4 || Patches.size() != 6 ||
      Image.front() != Patches.front() || Image.back() != Patches.back())
    return Op.emitOpError(
        "needs an image and patches with the same batch and channels");
  if (*llvm::min_element(Op.getStride()) < 1)
    return Op.emitOpError("needs positive strides");
  return success();
}

LogicalResult PatchesOp::verify() {
  return verifyPatches(*this, shapeOf(getInput()), shapeOf(getResult()));
}

LogicalResult OverlapAddOp::verify() {
  return verifyPatches(*this, shapeOf(getResult()), shapeOf(getInput()));
}

int64_t OverlapAddOp::getCandidates(unsigned Axis) {
  int64_t Taps = shapeOf(getInput())[3 + Axis];
  return getDilation()[Axis] == 1
             ? llvm::divideCeilSigned(Taps, getStride()[Axis])
             : Taps;
}

/// A lone candidate is only index arithmetic. Each of several also computes the
/// operand, which is then too dear to do twice.
unsigned OverlapAddOp::getCost() {
  return getCandidates(0) * getCandidates(1) == 1 ? 1 : 100;
}

LogicalResult FirstMaxOp::inferReturnTypes(MLIRContext *Context,
                                           std::optional<Location> Loc,
                                           Adaptor Op,
                                           SmallVectorImpl<Type> &Types) {
  Shape Sizes(shapeOf(Op.getInput()));
  if (Sizes.size() < 2)
    return emitOptionalError(Loc, "the input needs two axes");
  int64_t Last = Sizes.pop_back_val();
  int64_t Places = std::exchange(Sizes.back(), Last);
  Types.push_back(typeOf(Op.getInput()).clone(Sizes));
  Types.push_back(RankedTensorType::get(
      Sizes, llvm::isUInt<8>(Places - 1)
                 ? IntegerType::get(Context, 8, IntegerType::Unsigned)
                 : IntegerType::get(Context, 32)));
  return success();
}

static bool isConsistent(const Convolution &C) {
  if (C.Input.size() != 4 || C.Weight.size() != 4 || C.Output.size() != 4 ||
      C.Groups < 1 || C.Input[0] != C.Output[0] ||
      C.Input[3] != C.Weight[1] * C.Groups || C.Output[3] != C.Weight[0] ||
      C.Weight[0] % C.Groups != 0)
    return false;
  return llvm::all_of(llvm::seq(2), [&](int Axis) {
    return C.Stride[Axis] > 0 && C.Padding[Axis] >= 0 && C.Dilation[Axis] > 0 &&
           C.Output[1 + Axis] ==
               countWindows(C.Input[1 + Axis], C.Weight[2 + Axis],
                            C.Stride[Axis], C.Padding[Axis], C.Dilation[Axis]);
  });
}

template <typename OpT>
static LogicalResult verifyConvolution(OpT Op) {
  if (!isConsistent(Convolution(Op)))
    return Op.emitOpError("has shapes that are not those of a convolution");
  Type Element = elementOf(Op->getOperand(0));
  if (Op.getPrecision() != Precision::F32 && !Element.isF32() &&
      Element != getHalfType(Op.getPrecision(), Op.getContext()))
    return Op.emitOpError("cannot multiply ")
           << Element << " in " << stringifyPrecision(Op.getPrecision());
  return success();
}

LogicalResult ConvOp::verify() { return verifyConvolution(*this); }
LogicalResult ConvInputGradOp::verify() { return verifyConvolution(*this); }
LogicalResult ConvWeightGradOp::verify() { return verifyConvolution(*this); }
