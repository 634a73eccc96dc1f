/// \file
/// Shape functions and folders of the ops that rearrange elements.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

/// A constant stays the same constant however it is rearranged.
static OpFoldResult foldSplat(Attribute Input, RankedTensorType Result) {
  if (auto Splat = dyn_cast_if_present<SplatElementsAttr>(Input))
    return Splat.resizeSplat(Result);
  return {};
}

/// Folds an op that its result type defines, so that the last of a chain can do
/// the work of all.
template <typename OpT>
static OpFoldResult foldChain(OpT Op, Attribute Input) {
  if (Op.getInput().getType() == Op.getType())
    return Op.getInput();
  if (auto Earlier = Op.getInput().template getDefiningOp<OpT>()) {
    if (Earlier.getInput().getType() == Op.getType())
      return Earlier.getInput();
    Op.getInputMutable().assign(Earlier.getInput());
    return Op.getResult();
  }
  return foldSplat(Input, Op.getType());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor Known) {
  return foldChain(*this, Known.getInput());
}

OpFoldResult BroadcastOp::fold(FoldAdaptor Known) {
  return foldChain(*this, Known.getInput());
}

LogicalResult BroadcastOp::verify() {
  for (auto [From, To] : llvm::zip(shapeOf(getInput()), getType().getShape()))
    if (From != To && From != 1)
      return emitOpError("cannot stretch an axis of size ") << From;
  return success();
}

int64_t BroadcastOp::getRepeat(unsigned) {
  ArrayRef<int64_t> From = shapeOf(getInput()), To = getType().getShape();
  while (!From.empty() && From.back() == 1)
    From = From.drop_back();
  if (From != To.take_front(From.size()))
    return 0;
  return countOf(To.drop_front(From.size()));
}

LogicalResult TransposeOp::inferReturnTypes(MLIRContext *,
                                            std::optional<Location> Loc,
                                            Adaptor Op,
                                            SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> From = shapeOf(Op.getInput());
  Shape Sorted(Op.getPermutation());
  llvm::sort(Sorted);
  if (!llvm::equal(Sorted, llvm::seq(rankOf(Op.getInput()))))
    return emitOptionalError(Loc, "the permutation must name each axis once");
  Shape To;
  for (int64_t Axis : Op.getPermutation())
    To.push_back(From[Axis]);
  Types.push_back(typeOf(Op.getInput()).clone(To));
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor Known) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  if (auto Earlier = getInput().getDefiningOp<TransposeOp>()) {
    Shape Both;
    for (int64_t Axis : getPermutation())
      Both.push_back(Earlier.getPermutation()[Axis]);
    if (llvm::is_sorted(Both))
      return Earlier.getInput();
    setPermutation(Both);
    getInputMutable().assign(Earlier.getInput());
    return getResult();
  }
  return foldSplat(Known.getInput(), getType());
}

LogicalResult SliceOp::inferReturnTypes(MLIRContext *,
                                        std::optional<Location> Loc, Adaptor Op,
                                        SmallVectorImpl<Type> &Types) {
  Shape Sizes(shapeOf(Op.getInput()));
  if (Op.getAxis() < 0 || Op.getAxis() >= rankOf(Op.getInput()))
    return emitOptionalError(Loc, "there is no axis ", Op.getAxis());
  int64_t &Size = Sizes[Op.getAxis()];
  int64_t Last = Op.getStart() + (Op.getSize() - 1) * Op.getStride();
  if (Op.getSize() < 1 || Op.getStride() == 0 ||
      std::min(Op.getStart(), Last) < 0 ||
      std::max(Op.getStart(), Last) >= Size)
    return emitOptionalError(Loc, "the slice must take distinct places among ",
                             Size);
  Size = Op.getSize();
  Types.push_back(typeOf(Op.getInput()).clone(Sizes));
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor Known) {
  if (getInput().getType() == getType() && (getStride() == 1 || getSize() == 1))
    return getInput();
  if (auto Concat = getInput().getDefiningOp<ConcatOp>();
      Concat && Concat.getAxis() == getAxis() && getStride() == 1) {
    int64_t Start = 0;
    for (Value Piece : Concat.getInputs()) {
      if (Start == getStart() && Piece.getType() == getType())
        return Piece;
      Start += shapeOf(Piece)[getAxis()];
    }
  }
  return foldSplat(Known.getInput(), getType());
}

LogicalResult ConcatOp::inferReturnTypes(MLIRContext *,
                                         std::optional<Location> Loc,
                                         Adaptor Op,
                                         SmallVectorImpl<Type> &Types) {
  if (Op.getInputs().empty())
    return emitOptionalError(Loc, "there is nothing to join");
  Value First = Op.getInputs().front();
  int64_t Axis = Op.getAxis(), Total = 0;
  if (Axis < 0 || Axis >= rankOf(First))
    return emitOptionalError(Loc, "there is no axis ", Axis);
  Shape Sizes(shapeOf(First));
  for (Value Piece : Op.getInputs()) {
    if (rankOf(Piece) == rankOf(First))
      Sizes[Axis] = shapeOf(Piece)[Axis];
    if (Piece.getType() != typeOf(First).clone(Sizes))
      return emitOptionalError(Loc, "the pieces may differ only along axis ",
                               Axis);
    Total += Sizes[Axis];
  }
  Sizes[Axis] = Total;
  Types.push_back(typeOf(First).clone(Sizes));
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? getInputs().front() : Value();
}

LogicalResult GatherOp::inferReturnTypes(MLIRContext *,
                                         std::optional<Location> Loc,
                                         Adaptor Op,
                                         SmallVectorImpl<Type> &Types) {
  if (rankOf(Op.getTable()) == 0)
    return emitOptionalError(Loc, "the table needs an axis");
  Shape Sizes(shapeOf(Op.getIndices()));
  llvm::append_range(Sizes, shapeOf(Op.getTable()).drop_front());
  Types.push_back(typeOf(Op.getTable()).clone(Sizes));
  return success();
}
