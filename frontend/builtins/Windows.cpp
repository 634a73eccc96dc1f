/// \file
/// The ops that slide a window over images, which the library wraps.

#include "dialects/nn/Windows.h"

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// With this bound no product of two arguments overflows.
static constexpr int64_t MostPixels = int64_t{1} << 20;

static Shape asPair(const Argument &Given, int64_t Least) {
  Shape Pair = Given.asIntegers();
  if (Pair.size() != 2)
    Given.failExpected("a pair of integers");
  for (int64_t Number : Pair)
    Given.with(Number).asIntegerIn(Least, MostPixels);
  return Pair;
}

static Value requireFourAxes(Value Tensor, const Argument &Given) {
  if (rankOf(Tensor) != 4)
    Given.failExpected("a tensor with four axes");
  return Tensor;
}

namespace {
/// Arguments 2 to 4 of each of these functions, with the size of the window.
struct Window {
  Window(BuiltinCall &C, const Argument &Size)
      : Kernel(asPair(Size, 1)), Stride(asPair(C[2], 1)),
        Padding(asPair(C[3], 0)), Dilation(asPair(C[4], 1)) {}

  int64_t reach(int Axis) const {
    return Dilation[Axis] * (Kernel[Axis] - 1) + 1;
  }

  /// The batch, rows and columns of the windows over \p Image. If \p RoundsUp,
  /// the last one may run past the padding, but does not start in it.
  Shape cover(Value Image, bool RoundsUp, Span Where) const {
    Shape Sizes(shapeOf(Image).take_front());
    for (int Axis : {0, 1}) {
      int64_t Size = shapeOf(Image)[1 + Axis], Step = Stride[Axis];
      int64_t Count =
          countWindows(Size + (RoundsUp ? Step - 1 : 0), Kernel[Axis], Step,
                       Padding[Axis], Dilation[Axis]);
      if (RoundsUp && (Count - 1) * Step >= Size + Padding[Axis])
        --Count;
      if (Count < 1)
        fail(Where,
             "the window spans {0} pixels, but the {1} of {2} is {3} with its "
             "padding",
             reach(Axis), Axis == 0 ? "height" : "width", printShape(Image),
             Size + 2 * Padding[Axis]);
      Sizes.push_back(Count);
    }
    return Sizes;
  }

  /// The shape of the patches of \p Channels at \p Places, within the limits.
  Shape patches(ArrayRef<int64_t> Places, int64_t Channels, Span Where) const {
    Shape Sizes(Places.take_front(3));
    Sizes.append({Kernel[0], Kernel[1], Channels});
    checkShape(Sizes, Where);
    return Sizes;
  }

  Shape Kernel, Stride, Padding, Dilation;
};

/// The first five arguments of a convolution or its transpose.
struct Filtering {
  explicit Filtering(BuiltinCall &C)
      : Factors(promote(C.E, {C[0], C[1]}, AtLeast::Float)),
        Image(requireFourAxes(Factors[0], C[0])),
        Weight(requireFourAxes(Factors[1], C[1])),
        Moves(C, C[1].with(C.E.makeList(
                     {shapeOf(Weight)[2], shapeOf(Weight)[3]}, C.Where))) {}

  template <typename OpT>
  Value build(BuiltinCall &C, ArrayRef<int64_t> Sizes, int64_t Groups) const {
    int64_t Channels = std::max(Sizes.back(), shapeOf(Image).back());
    Moves.patches(Sizes, Channels, C.Where);
    Moves.patches(shapeOf(Image), Channels, C.Where);
    Type Sums = RankedTensorType::get(Sizes, C.B.getF32Type());
    return C.B.convert(C.B.make<OpT>(Sums, Image, Weight, Moves.Stride,
                                     Moves.Padding, Moves.Dilation, Groups),
                       elementOf(Image));
  }

  [[noreturn]] void failChannels(BuiltinCall &C) const {
    fail(C.Where, "the channels of the images {0} do not fit the weight {1}",
         printShape(Image), printShape(Weight));
  }

  SmallVector<Value> Factors;
  Value Image, Weight;
  Window Moves;
};
} // namespace

static Object convolve(BuiltinCall &C) {
  Filtering F(C);
  ArrayRef<int64_t> Weight = shapeOf(F.Weight);
  auto [Groups, Rest] = std::div(shapeOf(F.Image).back(), Weight[1]);
  if (Rest != 0 || Weight[0] % Groups != 0)
    F.failChannels(C);
  Shape Sizes = F.Moves.cover(F.Image, /*RoundsUp=*/false, C.Where);
  Sizes.push_back(Weight[0]);
  return F.build<ConvOp>(C, Sizes, Groups);
}

static Object convolveTransposed(BuiltinCall &C) {
  Filtering F(C);
  const Window &Moves = F.Moves;
  Shape Extra = asPair(C[5], 0), Sizes(shapeOf(F.Image));
  int64_t Groups = C[6].asIntegerIn(1, MostPixels);
  if (Sizes.back() != shapeOf(F.Weight)[0] || Sizes.back() % Groups != 0)
    F.failChannels(C);
  Sizes.back() = shapeOf(F.Weight)[1] * Groups;
  for (int Axis : {0, 1}) {
    int64_t Stride = Moves.Stride[Axis], &Size = Sizes[1 + Axis];
    if (Extra[Axis] >= std::max(Stride, Moves.Dilation[Axis]))
      fail(
          C.Where,
          "'output_padding', {0}, must be less than the stride or the dilation",
          printShape(Extra));
    Size = (Size - 1) * Stride + Moves.reach(Axis) + Extra[Axis];
    if (Size <= 2 * Moves.Padding[Axis])
      fail(C.Where, "'padding', {0}, leaves nothing of a {1} of {2}",
           printShape(Moves.Padding), Axis == 0 ? "height" : "width", Size);
    Size -= 2 * Moves.Padding[Axis];
  }
  checkShape(Sizes, C.Where);
  // Extra pixels that amount to a stride have windows of their own.
  for (int Axis : {0, 1})
    F.Image = C.B.pad(F.Image, 1 + Axis, 0, Extra[Axis] / Moves.Stride[Axis]);
  return F.build<ConvInputGradOp>(C, Sizes, Groups);
}

static Object patches(BuiltinCall &C) {
  Value Image = requireFourAxes(toFloats(C.E, C[0]), C[0]);
  Window Moves(C, C[1]);
  Shape Sizes = Moves.patches(Moves.cover(Image, C[5].asBool(), C.Where),
                              shapeOf(Image).back(), C.Where);
  return Value(C.B.make<PatchesOp>(typeOf(Image).clone(Sizes), Image,
                                   Moves.Stride, Moves.Padding, Moves.Dilation,
                                   APFloat(C[6].asNumber())));
}

static Object firstMax(BuiltinCall &C) {
  Value Input = toFloats(C.E, C[0]);
  if (rankOf(Input) < 2 || !llvm::isInt<32>(shapeOf(Input).drop_back().back()))
    C[0].failExpected("[..., places, channels], with under 2 ** 31 places");
  return Value(FirstMaxOp::create(C.B, Input).getResult());
}

std::vector<Builtin> getWindowBuiltins() {
  return {
      {"_conv", {"x", "weight", "stride", "padding", "dilation"}, 5, convolve},
      {"_conv_transpose",
       {"x", "weight", "stride", "padding", "dilation", "output_padding",
        "groups"},
       7,
       convolveTransposed},
      {"_patches",
       {"x", "kernel", "stride", "padding", "dilation", "ceil_mode", "fill"},
       7,
       patches},
      {"_first_max", {"x"}, 1, firstMax},
  };
}

} // namespace ingot::frontend
