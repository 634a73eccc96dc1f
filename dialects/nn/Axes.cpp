#include "dialects/nn/Axes.h"

using namespace mlir;

namespace ingot::nn {

std::optional<AxisPlace> findPlace(ArrayRef<int64_t> Sizes, FlatAxis Along) {
  int64_t Inner = 1;
  for (int64_t Axis = std::ssize(Sizes) - 1; Axis >= 0 && Along.Stride >= Inner;
       --Axis) {
    if (Along.Stride % Inner == 0 &&
        Sizes[Axis] % (Along.Stride / Inner * Along.Size) == 0)
      return AxisPlace{Axis, Along.Stride / Inner};
    Inner *= Sizes[Axis];
  }
  return std::nullopt;
}

Shape getView(Value V, FlatAxis Along) {
  return {countOf(V) / Along.Stride / Along.Size, Along.Size, Along.Stride};
}

Shape resize(Value V, FlatAxis Along, int64_t Size) {
  Shape Sizes(shapeOf(V));
  if (Along.Stride == 0)
    return Sizes;
  std::optional<AxisPlace> Place = findPlace(Sizes, Along);
  if (!Place)
    Sizes = getView(V, Along);
  int64_t &Holder = Sizes[Place ? Place->Axis : 1];
  Holder = Holder / Along.Size * Size;
  return Sizes;
}

bool keepsPlaces(Operation *Op) {
  return isa<ReshapeOp>(Op) || Op->hasTrait<OpTrait::Elementwise>();
}

/// \p From is a result of \p Op, or else its operand \p Number.
static std::optional<Passage> follow(Operation *Op, Value From, bool IsResult,
                                     unsigned Number, FlatAxis Along) {
  if (keepsPlaces(Op))
    return Passage{
        Along.Size, Shape(Op->getNumOperands(), Along.Stride), {Along.Stride}};
  auto Known = dyn_cast<Factored>(Op);
  std::optional<AxisPlace> Place = findPlace(shapeOf(From), Along);
  if (!Known || !Place)
    return std::nullopt;
  AxisRule Rule = Known.getAxisRule();
  int64_t Factor =
      (IsResult ? Rule.Results : Rule.Operands)[Number][Place->Axis];
  if (Factor == AxisRule::Mixed ||
      (Factor == Rule.Shifted &&
       Rule.Period % (Place->Stride * Along.Size) != 0))
    return std::nullopt;

  auto FindStrides = [&](ValueRange Tensors, ArrayRef<Shape> Factors) {
    Shape Strides;
    for (auto [Tensor, Own] : llvm::zip_equal(Tensors, Factors)) {
      const int64_t *Axis = llvm::find(Own, Factor);
      Strides.push_back(Axis == Own.end()
                            ? 0
                            : Place->Stride * countOf(shapeOf(Tensor).take_back(
                                                  Own.end() - Axis - 1)));
    }
    return Strides;
  };
  Passage Through{Along.Size, FindStrides(Op->getOperands(), Rule.Operands),
                  FindStrides(Op->getResults(), Rule.Results)};
  if (Through.Results.front() == 0)
    Through.Reduces = Rule.Reduces;
  return Through;
}

std::optional<Passage> followAxis(OpOperand &From, FlatAxis Along) {
  return follow(From.getOwner(), From.get(), /*IsResult=*/false,
                From.getOperandNumber(), Along);
}

std::optional<Passage> followAxis(OpResult From, FlatAxis Along) {
  return follow(From.getOwner(), From, /*IsResult=*/true,
                From.getResultNumber(), Along);
}

SmallVector<Value> cloneResized(Builder &B, Operation *Op,
                                const Passage &Through, int64_t Size,
                                ValueRange Operands) {
  auto GetShape = [&](unsigned Number) {
    return resize(Op->getResult(Number),
                  {Through.Results[Number], Through.Size}, Size);
  };
  Operation *Copy = B.clone(*Op);
  Copy->setOperands(Operands);
  for (OpResult Result : Copy->getResults())
    Result.setType(typeOf(Result).clone(GetShape(Result.getResultNumber())));
  if (auto Slice = dyn_cast<SliceOp>(Copy);
      Slice && shapeOf(Slice)[Slice.getAxis()] != Slice.getSize()) {
    Slice.setStart(Slice.getStart() / Through.Size * Size);
    Slice.setSize(shapeOf(Slice)[Slice.getAxis()]);
  }
  return Copy->getResults();
}

} // namespace ingot::nn
