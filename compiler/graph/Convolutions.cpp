#include "compiler/graph/Convolutions.h"

#include "dialects/nn/Windows.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// Each part of a weight's gradient sums at least this many pixels.
static constexpr int64_t LeastPartPixels = 1024;
/// A narrow convolution stores this many numbers for each pixel, or fewer.
static constexpr int64_t MostNarrowRows = 36;

namespace {

/// The places of an input's axis that lie the same few steps past a multiple of
/// the stride, and that the same number of taps reach.
struct Phases {
  int64_t First, Count, Taps;
};

class ConvLowering {
public:
  ConvLowering(nn::Builder &B, const Convolution &C)
      : B(B), C(C), Groups(C.Groups), In(C.Weight[1]),
        Out(C.Weight[0] / Groups), Taps(countOf(C.Weight.drop_front(2))),
        Pixels(countOf(C.Output.drop_back())) {}

  Value forward(Value Input, Value Weight);
  Value inputGradient(Value Gradient, Value Weight);
  Value weightGradient(Value Input, Value Gradient, int64_t MostPartialSums);

private:
  /// With one input channel in a group, a matmul's tiles would be mostly
  /// empty. Elementwise kernels run across the groups instead.
  bool isDepthwise() const { return In == 1 && Groups > 1; }
  /// With few result channels, as in an image that a network draws, a matmul of
  /// the input's patches would do little but gather them. The taps go to the
  /// result's side instead.
  bool isNarrow() const {
    return Groups == 1 && C.Stride[0] == 1 && C.Stride[1] == 1 && Taps > 1 &&
           Taps * Out <= MostNarrowRows && 4 * Out <= In;
  }
  Value narrowForward(Value Input, Value Weight);
  Value narrowWeightGradient(Value Input, Value Gradient,
                             int64_t MostPartialSums);
  Value multiplyEach(Value Lhs, Value Rhs);
  Value spreadPatches(Value Input);
  Value tapsFirst(Value Weight);

  Value round(Value Operand);
  Value rearrange(Value V, ArrayRef<int64_t> From, ArrayRef<int64_t> Order,
                  ArrayRef<int64_t> To);
  Value patches(Value Image, ArrayRef<int64_t> Sizes, ArrayRef<int64_t> Stride,
                ArrayRef<int64_t> Padding, ArrayRef<int64_t> Dilation);
  Value inputPatches(Value Input);
  Value channelsLast(Value Weight);
  Value multiply(Value Lhs, Value Rhs);
  Value multiplyPatches(Value Patches, Value Matrices);
  Value gatherPhases(Value Gradient, Value Weight, ArrayRef<int64_t> Steps,
                     ArrayRef<int64_t> Dilation, Phases Down, Phases Across);

  nn::Builder &B;
  Convolution C;
  /// In and Out count the channels of one group.
  int64_t Groups, In, Out, Taps, Pixels;
};

} // namespace

/// This precedes all views, or it would be their copy that is stored.
Value ConvLowering::round(Value Operand) {
  Type Half = getHalfType(C.Format, B.getContext());
  return Half ? B.convert(Operand, Half) : Operand;
}

Value ConvLowering::rearrange(Value V, ArrayRef<int64_t> From,
                              ArrayRef<int64_t> Order, ArrayRef<int64_t> To) {
  return B.reshape(B.transpose(B.reshape(V, From), Order), To);
}

/// \p Sizes are the four middle axes of the result.
Value ConvLowering::patches(Value Image, ArrayRef<int64_t> Sizes,
                            ArrayRef<int64_t> Stride, ArrayRef<int64_t> Padding,
                            ArrayRef<int64_t> Dilation) {
  Shape Whole(shapeOf(Image).take_front());
  llvm::append_range(Whole, Sizes);
  Whole.push_back(shapeOf(Image).back());
  auto IsIdle = [&](int Axis) {
    return Sizes[Axis] == shapeOf(Image)[1 + Axis] && Sizes[2 + Axis] == 1 &&
           Stride[Axis] == 1 && Padding[Axis] == 0;
  };
  if (IsIdle(0) && IsIdle(1))
    return B.reshape(Image, Whole);
  return B.make<PatchesOp>(typeOf(Image).clone(Whole), Image, Stride, Padding,
                           Dilation, APFloat(0.0));
}

Value ConvLowering::inputPatches(Value Input) {
  return patches(round(Input),
                 {C.Output[1], C.Output[2], C.Weight[2], C.Weight[3]}, C.Stride,
                 C.Padding, C.Dilation);
}

/// Gives [result channels, rows, columns, input channels]. A matmul packs its
/// weights many times, so they are put in that order once.
Value ConvLowering::channelsLast(Value Weight) {
  Expr Moved = B.transpose(round(Weight), {0, 2, 3, 1});
  return Taps > 1 && In > 1 ? apply<CopyOp>(Moved) : Moved;
}

/// The result is f32, whatever the operands are.
Value ConvLowering::multiply(Value Lhs, Value Rhs) {
  Precision Format = C.Format;
  if (isHalf(elementOf(Lhs)))
    Format = elementOf(Lhs).isF16() ? Precision::F16 : Precision::BF16;
  return B.make<MatmulOp>(Lhs, Rhs, Format);
}

/// Gives [groups, pixels, columns of \p Matrices].
Value ConvLowering::multiplyPatches(Value Patches, Value Matrices) {
  ArrayRef<int64_t> Sizes = shapeOf(Patches);
  int64_t Rows = countOf(Sizes.take_front(3)), Window = Sizes[3] * Sizes[4];
  int64_t Channels = Sizes[5] / Groups;
  return multiply(rearrange(Patches, {Rows, Window, Groups, Channels},
                            {2, 0, 1, 3}, {Groups, Rows, Window * Channels}),
                  Matrices);
}

Value ConvLowering::multiplyEach(Value Lhs, Value Rhs) {
  auto Widen = [&](Value V) {
    return B.broadcast(B.toF32(V), {C.Output[0], C.Output[1], C.Output[2],
                                    C.Weight[2], C.Weight[3], C.Output[3]});
  };
  Value Left = Widen(Lhs), Right = Widen(Rhs);
  auto Product = MulOp::create(B, Left, Right);
  Product->setAttr(ConvolvedAttribute, B.getUnitAttr());
  return Product;
}

/// Patches that repeat each channel for each result channel of its group.
Value ConvLowering::spreadPatches(Value Input) {
  Value Patches = inputPatches(Input);
  Shape Sizes(shapeOf(Patches)), Repeated(Sizes);
  Repeated.push_back(Out);
  Sizes.back() *= Out;
  return B.reshape(B.broadcast(B.unsqueeze(Patches, 6), Repeated), Sizes);
}

Value ConvLowering::tapsFirst(Value Weight) {
  return apply<CopyOp>(B(rearrange(round(Weight), {C.Weight[0], Taps}, {1, 0},
                                   {C.Weight[2], C.Weight[3], C.Weight[0]})));
}

/// Each tap makes a whole image of terms, and the result sums those, shifted.
Value ConvLowering::narrowForward(Value Input, Value Weight) {
  Value Terms = multiply(
      rearrange(round(Weight), {Out * In, Taps}, {1, 0}, {Taps * Out, In}),
      B.transpose(B.reshape(round(Input), {countOf(Input) / In, In})));
  Terms = B.reshape(Terms, {Taps * Out, C.Input[0], C.Input[1], C.Input[2]});
  Value Sum;
  for (int64_t Tap : llvm::seq(Taps)) {
    Value Own = B.slice(Terms, 0, Tap * Out, Out);
    for (auto [Axis, Place] :
         {std::pair{0, Tap / C.Weight[3]}, std::pair{1, Tap % C.Weight[3]}})
      Own = B.slice(B.pad(Own, 2 + Axis, C.Padding[Axis], C.Padding[Axis]),
                    2 + Axis, Place * C.Dilation[Axis], C.Output[1 + Axis]);
    Sum = Sum ? Value(B(Sum) + Own) : Own;
  }
  return B.transpose(Sum, {1, 2, 3, 0});
}

/// That of the convolution that leads back from the result to the input.
Value ConvLowering::narrowWeightGradient(Value Input, Value Gradient,
                                         int64_t MostPartialSums) {
  Shape Weight{In, Out, C.Weight[2], C.Weight[3]},
      Padding{-C.Padding[0], -C.Padding[1]},
      Dilation{-C.Dilation[0], -C.Dilation[1]};
  Convolution Back = C;
  std::swap(Back.Input, Back.Output);
  Back.Weight = Weight;
  Back.Padding = Padding;
  Back.Dilation = Dilation;
  return B.transpose(
      ConvLowering(B, Back).weightGradient(Gradient, Input, MostPartialSums),
      {1, 0, 2, 3});
}

Value ConvLowering::forward(Value Input, Value Weight) {
  if (isNarrow())
    return narrowForward(Input, Weight);
  if (isDepthwise()) {
    Value Patches = spreadPatches(Input);
    return B.reduce(Reduction::Sum, multiplyEach(Patches, tapsFirst(Weight)),
                    {3, 4});
  }
  Value Matrices =
      B.transpose(B.reshape(channelsLast(Weight), {Groups, Out, Taps * In}));
  return rearrange(multiplyPatches(inputPatches(Input), Matrices),
                   {Groups, Pixels, Out}, {1, 0, 2}, C.Output);
}

Value ConvLowering::weightGradient(Value Input, Value Gradient,
                                   int64_t MostPartialSums) {
  if (isNarrow())
    return narrowWeightGradient(Input, Gradient, MostPartialSums);
  if (isDepthwise()) {
    Value Patches = spreadPatches(Input);
    Value Terms = multiplyEach(Patches, B.unsqueeze(round(Gradient), {3, 4}));
    // Each row first, with only channels inside, so that no vector spans taps.
    Value Rows =
        B.reduce(Reduction::Sum, B.transpose(Terms, {0, 1, 3, 4, 2, 5}), 4);
    return rearrange(B.reduce(Reduction::Sum, Rows, {0, 1}),
                     {Taps, C.Weight[0]}, {1, 0}, C.Weight);
  }
  int64_t Parts = std::max<int64_t>(
      std::min(MostPartialSums / countOf(C.Weight), Pixels / LeastPartPixels),
      1);
  while (Pixels % Parts != 0)
    --Parts;
  int64_t Depth = Pixels / Parts;
  Value Lhs = rearrange(round(Gradient), {Parts, Depth, Groups, Out},
                        {0, 2, 3, 1}, {Parts, Groups, Out, Depth});
  Value Rhs = rearrange(inputPatches(Input), {Parts, Depth, Taps, Groups, In},
                        {0, 3, 1, 2, 4}, {Parts, Groups, Depth, Taps * In});
  // Only a left operand can be packed in runs that do not divide a vector.
  bool Swaps = In % 4 != 0;
  Value Sums =
      Swaps ? multiply(B.transpose(Rhs), B.transpose(Lhs)) : multiply(Lhs, Rhs);
  if (Parts > 1)
    Sums = B.reduce(Reduction::Sum, Sums, 0);
  Expr Moved =
      B(Swaps ? rearrange(Sums, {Groups, Taps, In, Out}, {0, 3, 2, 1}, C.Weight)
              : rearrange(Sums, {C.Weight[0], Taps, In}, {0, 2, 1}, C.Weight));
  return Swaps || Taps > 1 ? apply<CopyOp>(Moved) : Moved;
}

/// The gradient at some phases of each of \p Steps strides, as [batch, steps
/// down, phases, steps across, phases, channels].
Value ConvLowering::gatherPhases(Value Gradient, Value Weight,
                                 ArrayRef<int64_t> Steps,
                                 ArrayRef<int64_t> Dilation, Phases Down,
                                 Phases Across) {
  Shape Sizes{C.Input[0], Steps[0],     Down.Count,
              Steps[1],   Across.Count, C.Input[3]};
  int64_t Window = Down.Taps * Across.Taps;
  if (Window == 0)
    return B.constant(0, B.getF32Type(), Sizes);
  int64_t Columns = Down.Count * Across.Count * In;
  Value Reaching =
      patches(Weight, {Down.Taps, Across.Taps, Down.Count, Across.Count},
              C.Stride, {-Down.First, -Across.First}, {1, 1});
  Value Matrices = rearrange(Reaching, {Groups, Out, Window, Columns},
                             {0, 2, 1, 3}, {Groups, Window * Out, Columns});
  Value Patches =
      patches(Gradient, {Steps[0], Steps[1], Down.Taps, Across.Taps}, {1, 1},
              {-(C.Padding[0] / C.Stride[0]), -(C.Padding[1] / C.Stride[1])},
              {-Dilation[0], -Dilation[1]});
  return rearrange(
      multiplyPatches(Patches, Matrices),
      {Groups, C.Input[0], Steps[0], Steps[1], Down.Count, Across.Count, In},
      {1, 2, 4, 3, 5, 0, 6}, Sizes);
}

/// Puts `Dilation - 1` zeros between neighbours along \p Axis.
static Value dilate(nn::Builder &B, Value V, int64_t Axis, int64_t Dilation) {
  Shape Sizes(shapeOf(V));
  Sizes[Axis] *= Dilation;
  V = B.pad(B.unsqueeze(V, Axis + 1), Axis + 1, 0, Dilation - 1);
  return B.slice(B.reshape(V, Sizes), Axis, 0, Sizes[Axis] - Dilation + 1);
}

/// Place `step * stride + phase` of the padded input meets the taps `phase + t
/// * stride`, in the windows `step - t`. So each phase is a convolution of the
/// gradient with stride 1, and phases with as many taps share one matmul.
Value ConvLowering::inputGradient(Value Gradient, Value Weight) {
  Gradient = round(Gradient);
  if (isDepthwise()) {
    Value Factors = tapsFirst(Weight);
    Value Terms = multiplyEach(B.unsqueeze(Gradient, {3, 4}), Factors);
    Shape Sizes(C.Input);
    Sizes.back() *= Out;
    Value Sums = B.make<OverlapAddOp>(typeOf(Terms).clone(Sizes), Terms,
                                      C.Stride, C.Padding, C.Dilation);
    return B.reshape(
        B.reduce(Reduction::Sum, B.reshape(Sums, {countOf(C.Input), Out}), 1),
        C.Input);
  }

  Weight = channelsLast(Weight);
  Shape Steps, Dilation(C.Dilation);
  std::array<SmallVector<Phases, 2>, 2> Kinds;
  for (int Axis : {0, 1}) {
    int64_t Stride = C.Stride[Axis], Padding = C.Padding[Axis];
    if (Stride > 1 && Dilation[Axis] > 1)
      Weight = dilate(B, Weight, 1 + Axis, std::exchange(Dilation[Axis], 1));
    Steps.push_back(
        llvm::divideCeilSigned(Padding % Stride + C.Input[1 + Axis], Stride));
    auto [Fewer, Longer] = std::div(shapeOf(Weight)[1 + Axis], Stride);
    if (Longer > 0)
      Kinds[Axis].push_back({0, Longer, Fewer + 1});
    Kinds[Axis].push_back({Longer, Stride - Longer, Fewer});
  }

  SmallVector<Value> Bands;
  for (Phases Down : Kinds[0]) {
    SmallVector<Value> Pieces;
    for (Phases Across : Kinds[1])
      Pieces.push_back(
          gatherPhases(Gradient, Weight, Steps, Dilation, Down, Across));
    Bands.push_back(B.concat(Pieces, 4));
  }
  Value Whole =
      B.reshape(B.concat(Bands, 2), {C.Input[0], Steps[0] * C.Stride[0],
                                     Steps[1] * C.Stride[1], C.Input[3]});
  for (int Axis : {0, 1})
    Whole = B.slice(Whole, 1 + Axis, C.Padding[Axis] % C.Stride[Axis],
                    C.Input[1 + Axis]);
  return Whole;
}

Value decomposeConvolution(nn::Builder &B, Operation *Op,
                           int64_t MostPartialSums) {
  Value Lhs = Op->getOperand(0), Rhs = Op->getOperand(1);
  if (auto Forward = dyn_cast<ConvOp>(Op))
    return ConvLowering(B, Convolution(Forward)).forward(Lhs, Rhs);
  if (auto Data = dyn_cast<ConvInputGradOp>(Op))
    return ConvLowering(B, Convolution(Data)).inputGradient(Lhs, Rhs);
  return ConvLowering(B, Convolution(cast<ConvWeightGradOp>(Op)))
      .weightGradient(Lhs, Rhs, MostPartialSums);
}

} // namespace ingot
