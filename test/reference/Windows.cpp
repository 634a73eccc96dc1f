/// \file
/// Patches, pooling and convolutions, tap by tap.

#include "dialects/nn/Windows.h"

#include "test/reference/Families.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::reference {

/// The place of \p Image on which \p Tap, a place among its patches, lies.
template <typename OpT>
static std::optional<Index> findPixel(OpT Op, const Index &Tap,
                                      ArrayRef<int64_t> Image) {
  Index Pixel{Tap[0], 0, 0, Tap[5]};
  for (int Axis : {0, 1}) {
    int64_t At = Tap[1 + Axis] * Op.getStride()[Axis] +
                 Tap[3 + Axis] * Op.getDilation()[Axis] - Op.getPadding()[Axis];
    if (At < 0 || At >= Image[1 + Axis])
      return std::nullopt;
    Pixel[1 + Axis] = At;
  }
  return Pixel;
}

static Tensors define(PatchesOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  forEachIndex(Result.shape(), [&](const Index &Tap) {
    std::optional<Index> Pixel = findPixel(Op, Tap, In[0].shape());
    Result.at(Tap).Real =
        Pixel ? In[0].at(*Pixel).Real : Op.getFill().convertToDouble();
  });
  return {Result};
}

static Tensors define(OverlapAddOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  forEachIndex(In[0].shape(), [&](const Index &Tap) {
    if (std::optional<Index> Pixel = findPixel(Op, Tap, Result.shape()))
      Result.at(*Pixel).Real += In[0].at(Tap).Real;
  });
  return {Result};
}

static Tensors define(FirstMaxOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getResult().getType()), Places(Op.getPlace().getType());
  int64_t Count = In[0].shape().drop_back().back(),
          Inner = Result.shape().back();
  for (int64_t At : llvm::seq(Result.size())) {
    auto Element = [&](int64_t Place) {
      return In[0][(At / Inner * Count + Place) * Inner + At % Inner].Real;
    };
    double &Greatest = Result[At].Real;
    Greatest = Element(0);
    for (int64_t Place : llvm::seq(Count))
      Greatest = maximum(Greatest, Element(Place));
    int64_t &Place = Places[At].Integer;
    while (Place < Count - 1 && Element(Place) != Greatest)
      ++Place;
  }
  return {Result, Places};
}

/// Each multiply-add of a convolution joins an element of its input, one of its
/// weight and one of its output. \p Roles says which of those three are the two
/// operands and the result.
template <typename OpT>
static Tensors convolve(OpT Op, ArrayRef<Tensor> Operands,
                        std::array<int, 3> Roles) {
  Convolution C(Op);
  Tensors In = roundOperands(Operands, C.Format);
  Tensor Result(Op.getType());
  Shape Taps(C.Output.drop_back());
  Taps.append({C.Weight[2], C.Weight[3], 1});
  forEachIndex(Taps, [&](const Index &Tap) {
    std::optional<Index> Pixel = findPixel(Op, Tap, C.Input);
    if (!Pixel)
      return;
    int64_t From =
        ((*Pixel)[0] * C.Input[1] + (*Pixel)[1]) * C.Input[2] + (*Pixel)[2];
    int64_t To = (Tap[0] * C.Output[1] + Tap[1]) * C.Output[2] + Tap[2];
    for (int64_t Out : llvm::seq(C.Weight[0])) {
      int64_t Group = Out / (C.Weight[0] / C.Groups);
      for (int64_t Channel : llvm::seq(C.Weight[1])) {
        std::array At{From * C.Input[3] + Group * C.Weight[1] + Channel,
                      ((Out * C.Weight[1] + Channel) * C.Weight[2] + Tap[3]) *
                              C.Weight[3] +
                          Tap[4],
                      To * C.Output[3] + Out};
        Result[At[Roles[2]]].Real +=
            In[0][At[Roles[0]]].Real * In[1][At[Roles[1]]].Real;
      }
    }
  });
  return {Result};
}

Tensors evaluateWindow(Operation *Op, ArrayRef<Tensor> In) {
  constexpr int Input = 0, Weight = 1, Output = 2;
  return TypeSwitch<Operation *, Tensors>(Op)
      .Case<PatchesOp, OverlapAddOp, FirstMaxOp>(
          [&](auto Known) { return define(Known, In); })
      .Case([&](ConvOp Known) {
        return convolve(Known, In, {Input, Weight, Output});
      })
      .Case([&](ConvInputGradOp Known) {
        return convolve(Known, In, {Output, Weight, Input});
      })
      .Case([&](ConvWeightGradOp Known) {
        return convolve(Known, In, {Input, Output, Weight});
      })
      .Default([](Operation *) { return Tensors(); });
}

} // namespace ingot::reference
