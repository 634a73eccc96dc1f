/// \file
/// The elements of nn.patches and of its transpose.

#include "compiler/codegen/Emitter.h"
#include "compiler/codegen/Guard.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static SmallVector<Index, 6> takeApart(IndexTable &Indices, Index At,
                                       ArrayRef<int64_t> Sizes) {
  SmallVector<Index, 6> Places(Sizes.size());
  for (size_t Axis = Sizes.size() - 1; Axis > 0; --Axis)
    std::tie(At, Places[Axis]) = Indices.divide(At, Sizes[Axis]);
  Places.front() = At;
  return Places;
}

static Index putTogether(ArrayRef<Index> Places, ArrayRef<int64_t> Sizes) {
  Index At;
  for (auto [Place, Size] : llvm::zip_equal(Places, Sizes))
    At = At * Size + Place;
  return At;
}

Reg Emitter::emitPatches(PatchesOp Op, const Index &At) {
  ArrayRef<int64_t> Image = shapeOf(Op.getInput());
  // Within the image a window's row is one run, which a vector may span.
  Shape Sizes(shapeOf(Op));
  int64_t Left = Op.getPadding()[1];
  if (Op.getDilation()[1] == 1 && Left <= 0 &&
      (Sizes[2] - 1) * Op.getStride()[1] + Sizes[4] - Left <= Image[2])
    Sizes[5] *= std::exchange(Sizes[4], 1);
  SmallVector<Index, 6> Tap = takeApart(indices(), At, Sizes);
  Guard Exists(indices());
  auto Along = [&](unsigned Axis) {
    return Exists.within(Tap[1 + Axis] * Op.getStride()[Axis] +
                             Tap[3 + Axis] * Op.getDilation()[Axis] +
                             -Op.getPadding()[Axis],
                         Image[1 + Axis]);
  };
  Index From =
      putTogether({Tap.front(), Along(0), Along(1), Tap.back()}, Image);
  return Exists.apply(emit(Op.getInput(), From),
                      Op.getFill().convertToDouble());
}

/// The sum of \p Term for each number below \p Count, in order.
static Reg sumOver(Emitter &Elements, int64_t Count, int64_t Width,
                   function_ref<Reg(const Index &)> Term) {
  if (Count == 1)
    return Term(0);
  Code &C = Elements.code();
  auto Add = [&](Reg Number, const Regs &Sum) {
    return Regs{Sum.front() + Term(Elements.indices().variable(Number, Count))};
  };
  return C.loop(C.index(0), Count, 1, {widen(C.real(0), Width)}, Add).front();
}

Reg Emitter::emitOverlapAdd(OverlapAddOp Op, const Index &At) {
  ArrayRef<int64_t> Patches = shapeOf(Op.getInput());
  SmallVector<Index, 6> Pixel = takeApart(indices(), At, shapeOf(Op));

  // The window and the tap that are candidate Number along one axis.
  auto Find = [&](unsigned Axis, const Index &Number, Guard &Exists) {
    int64_t Stride = Op.getStride()[Axis], Dilation = Op.getDilation()[Axis];
    Index Padded = Pixel[1 + Axis] + Op.getPadding()[Axis];
    if (Dilation == 1) {
      auto [Window, Tap] = indices().divide(Padded, Stride);
      Window = Exists.within(Window + Number * -1, Patches[1 + Axis]);
      return std::pair(Window,
                       Exists.within(Tap + Number * Stride, Patches[3 + Axis]));
    }
    auto [Window, Rest] = indices().divide(Padded + Number * -Dilation, Stride);
    Exists.within(Rest, 1);
    return std::pair(Exists.within(Window, Patches[1 + Axis]), Number);
  };

  int64_t Width = indices().widthOf(At);
  return sumOver(*this, Op.getCandidates(0), Width, [&](const Index &Down) {
    return sumOver(*this, Op.getCandidates(1), Width, [&](const Index &Across) {
      Guard Exists(indices());
      auto [Row, TapRow] = Find(0, Down, Exists);
      auto [Column, TapColumn] = Find(1, Across, Exists);
      Index From = putTogether(
          {Pixel.front(), Row, Column, TapRow, TapColumn, Pixel.back()},
          Patches);
      return Exists.apply(emit(Op.getInput(), From), 0);
    });
  });
}

} // namespace ingot
