#include "compiler/analysis/Views.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

View View::dense(Value V) {
  View Whole{V, 0, Shape(shapeOf(V)), stridesOf(V)};
  while (auto Reshape = Whole.Base.getDefiningOp<ReshapeOp>())
    Whole.Base = Reshape.getInput();
  return Whole;
}

View View::of(Value V) {
  if (!V.getDefiningOp())
    return dense(V);
  return llvm::TypeSwitch<Operation *, View>(V.getDefiningOp())
      .Case([&](ReshapeOp Op) {
        return of(Op.getInput()).reshape(shapeOf(V)).value_or(dense(V));
      })
      .Case([&](TransposeOp Op) {
        View Turned = of(Op.getInput());
        applyPermutationToVector(Turned.Sizes, Op.getPermutation());
        applyPermutationToVector(Turned.Strides, Op.getPermutation());
        return Turned;
      })
      .Case([&](SliceOp Op) {
        View Part = of(Op.getInput());
        Part.Offset += Op.getStart() * Part.Strides[Op.getAxis()];
        Part.Strides[Op.getAxis()] *= Op.getStride();
        Part.Sizes[Op.getAxis()] = Op.getSize();
        return Part;
      })
      .Case([&](BroadcastOp Op) {
        View Wide = of(Op.getInput());
        for (auto [Size, Stride] : llvm::zip(Wide.Sizes, Wide.Strides))
          Stride = Size == 1 ? 0 : Stride;
        Wide.Sizes = Shape(shapeOf(V));
        return Wide;
      })
      .Default(dense(V));
}

std::optional<View> View::reshape(ArrayRef<int64_t> To) const {
  // Runs of axes that one stride walks, the innermost last.
  SmallVector<std::pair<int64_t, int64_t>> Runs;
  for (auto [Size, Stride] : llvm::zip(Sizes, Strides)) {
    if (Size == 1)
      continue;
    if (!Runs.empty() && Runs.back().second == Size * Stride)
      Runs.back() = {Runs.back().first * Size, Stride};
    else
      Runs.emplace_back(Size, Stride);
  }

  View Result{Base, Offset, Shape(To), Shape(To.size(), 0)};
  for (auto [Size, Stride] :
       llvm::zip(llvm::reverse(To), llvm::reverse(Result.Strides))) {
    if (Size == 1)
      continue;
    auto [Left, Step] = Runs.pop_back_val();
    if (Left % Size != 0)
      return std::nullopt;
    Stride = Step;
    if (Left != Size)
      Runs.emplace_back(Left / Size, Step * Size);
  }
  return Result;
}
