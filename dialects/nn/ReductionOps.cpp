/// \file
/// Shape functions of reductions, matmuls and scatters.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

LogicalResult ReduceOp::inferReturnTypes(MLIRContext *,
                                         std::optional<Location> Loc,
                                         Adaptor Op,
                                         SmallVectorImpl<Type> &Types) {
  Shape Kept;
  ArrayRef<int64_t> Axes = Op.getAxes();
  for (auto [Axis, Size] : llvm::enumerate(shapeOf(Op.getInput()))) {
    if (!Axes.empty() && Axes.front() == static_cast<int64_t>(Axis))
      Axes = Axes.drop_front();
    else
      Kept.push_back(Size);
  }
  if (!Axes.empty())
    return emitOptionalError(Loc, "the axes must ascend and exist");
  Types.push_back(typeOf(Op.getInput()).clone(Kept));
  return success();
}

std::optional<ReductionSpace> ReduceOp::getSpace() {
  ReductionSpace Space;
  for (auto [Axis, Size] : llvm::enumerate(shapeOf(getInput()))) {
    if (!llvm::is_contained(getAxes(), static_cast<int64_t>(Axis)))
      (Space.Reduced == 1 ? Space.Outer : Space.Inner) *= Size;
    else if (Space.Inner == 1 || Size == 1)
      Space.Reduced *= Size;
    else
      return std::nullopt;
  }
  return Space;
}

LogicalResult ReduceOp::verify() {
  if (getKind() == Reduction::ExpSum &&
      (getSkeleton() != Skeleton::Row || !elementOf(*this).isF32()))
    return emitOpError("sums powers only along rows of f32");
  return success();
}

Skeleton ReduceOp::getSkeleton() {
  std::optional<ReductionSpace> Space = getSpace();
  return Space && Space->Inner == 1 ? Skeleton::Row : Skeleton::Column;
}

LogicalResult MatmulOp::inferReturnTypes(MLIRContext *Context,
                                         std::optional<Location> Loc,
                                         Adaptor Op,
                                         SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Lhs = shapeOf(Op.getLhs()), Rhs = shapeOf(Op.getRhs());
  if (Lhs.size() < 2 || Lhs.size() != Rhs.size() ||
      Lhs.drop_back(2) != Rhs.drop_back(2) ||
      Lhs.back() != Rhs.drop_back().back() ||
      elementOf(Op.getLhs()) != elementOf(Op.getRhs()))
    return emitOptionalError(Loc, "cannot multiply ", Op.getLhs().getType(),
                             " by ", Op.getRhs().getType());
  Shape Sizes(Lhs);
  Sizes.back() = Rhs.back();
  Type Element = elementOf(Op.getLhs());
  if (Op.getPrecisionAttr() && Op.getPrecision() != Precision::F32) {
    if (!Element.isF32() && Element != getHalfType(Op.getPrecision(), Context))
      return emitOptionalError(Loc, "cannot multiply ", Element, " in ",
                               stringifyPrecision(Op.getPrecision()));
    Element = Float32Type::get(Context);
  }
  Types.push_back(RankedTensorType::get(Sizes, Element));
  return success();
}

LogicalResult GroupedMatmulOp::inferReturnTypes(MLIRContext *Context,
                                                std::optional<Location> Loc,
                                                Adaptor Op,
                                                SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Lhs = shapeOf(Op.getLhs()), Rhs = shapeOf(Op.getRhs());
  int64_t Groups = countOf(Op.getStarts()) - 1, Places = countOf(Op.getOrder());
  bool Fits = Lhs.size() == 2 && !Rhs.empty() && Groups > 0 &&
              elementOf(Op.getLhs()) == elementOf(Op.getRhs());
  Shape Sizes;
  if (Fits && Lhs[0] == Places && Rhs.drop_back() == ArrayRef{Groups, Lhs[1]})
    Sizes = {Places, Rhs.back()};
  else if (Fits && Lhs[1] == Places && Rhs.drop_back() == ArrayRef{Places})
    Sizes = {Groups, Lhs[0], Rhs.back()};
  else
    return emitOptionalError(Loc, "the operands do not fit ", Groups,
                             " groups of ", Places, " places");
  Types.push_back(RankedTensorType::get(Sizes, Float32Type::get(Context)));
  return success();
}

LogicalResult CumsumOp::verify() {
  if (getAxis() < 0 || getAxis() >= rankOf(getInput()))
    return emitOpError("has no axis ") << getAxis();
  return success();
}

ReductionSpace CumsumOp::getSpace() {
  ArrayRef<int64_t> Sizes = shapeOf(getInput());
  return {countOf(Sizes.take_front(getAxis())), Sizes[getAxis()],
          countOf(Sizes.drop_front(getAxis() + 1))};
}

template <typename OpT>
static LogicalResult verifyUpdates(OpT Op) {
  if (rankOf(Op) == 0)
    return Op.emitOpError("needs a table with an axis");
  Shape Expected(shapeOf(Op.getIndices()));
  llvm::append_range(Expected, shapeOf(Op).drop_front());
  if (shapeOf(Op.getUpdates()) != ArrayRef(Expected) ||
      elementOf(Op.getUpdates()).isInteger() != elementOf(Op).isInteger())
    return Op.emitOpError("needs one row of updates for each index");
  return success();
}

LogicalResult ScatterAddOp::verify() { return verifyUpdates(*this); }
LogicalResult PutRowsOp::verify() { return verifyUpdates(*this); }

LogicalResult CountBelowOp::verify() {
  if (rankOf(getSorted()) == 0 ||
      countOf(getLimits()) % countOf(shapeOf(getSorted()).drop_back()) != 0)
    return emitOpError("needs as many limits for each sorted row");
  return success();
}

LogicalResult RangeSumOp::verify() {
  if (shapeOf(*this) !=
      ArrayRef{countOf(getStarts()), shapeOf(getRows()).back()})
    return emitOpError("needs one row of sums for each run");
  return success();
}

/// Whether a library can read matrices of \p Sizes so, all within \p Storage.
static bool fitsWithin(Value Storage, ArrayRef<int64_t> Sizes, int64_t Offset,
                       ArrayRef<int64_t> Strides) {
  int64_t Last = Offset;
  for (auto [Size, Stride] : llvm::zip(Sizes, Strides))
    Last += (Size - 1) * Stride;
  return isLibraryLayout(Sizes, Strides) && Offset >= 0 &&
         Last < countOf(Storage);
}

bool ingot::nn::isLibraryLayout(ArrayRef<int64_t> Sizes,
                                ArrayRef<int64_t> Strides) {
  return Strides[0] >= 0 && ((Strides[2] == 1 && Strides[1] >= Sizes[2]) ||
                             (Strides[1] == 1 && Strides[2] >= Sizes[1]));
}

LogicalResult GemmOp::verify() {
  ArrayRef<int64_t> Sizes = shapeOf(getResult());
  int64_t Depth = getDepthAttr().getInt();
  if (!fitsWithin(getLhs(), {Sizes[0], Sizes[1], Depth},
                  getLhsOffsetAttr().getInt(), getLhsStrides()) ||
      !fitsWithin(getRhs(), {Sizes[0], Depth, Sizes[2]},
                  getRhsOffsetAttr().getInt(), getRhsStrides()))
    return emitOpError(
        "needs matrices that lie within their operands, by rows or by columns");
  if ((getAddend() && countOf(getAddend()) != countOf(Sizes)) ||
      (getBias() && countOf(getBias()) != Sizes[2]))
    return emitOpError("has an addend or a bias of the wrong size");
  if ((getKept() ? countOf(getKept()) : 0) !=
      (getActivation() == Activation::GeluGrad ? countOf(Sizes) : 0))
    return emitOpError("needs a kept input just for the slope of GELU");
  if (getSummed() != Summed::None &&
      (Sizes[0] != 1 || getBias() || getActivation() != Activation::None ||
       !getSide() ||
       countOf(getSide()) != Sizes[getSummed() == Summed::Lhs ? 1 : 2]))
    return emitOpError("sums an operand only of one plain matmul");
  Type Factors = elementOf(getLhs()), Sums = elementOf(getResult());
  auto Differs = [&](Value V) { return V && elementOf(V) != Sums; };
  if (elementOf(getRhs()) != Factors || (Sums != Factors && !Sums.isF32()) ||
      Differs(getAddend()) || Differs(getBias()) || Differs(getKept()) ||
      Differs(getSide()) || (getTf32() && !Factors.isF32()))
    return emitOpError("has types that no library combines");
  return success();
}
