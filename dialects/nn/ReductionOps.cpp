/// \file
/// Shape functions of reductions, products and scatters.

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

Skeleton ReduceOp::getSkeleton() {
  std::optional<ReductionSpace> Space = getSpace();
  return Space && Space->Inner == 1 ? Skeleton::Row : Skeleton::Column;
}

LogicalResult MatmulOp::inferReturnTypes(MLIRContext *,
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
  Types.push_back(typeOf(Op.getLhs()).clone(Sizes));
  return success();
}

LogicalResult ScatterAddOp::verify() {
  if (getType().getRank() == 0)
    return emitOpError("needs a table with an axis");
  Shape Expected(shapeOf(getIndices()));
  llvm::append_range(Expected, getType().getShape().drop_front());
  if (shapeOf(getUpdates()) != ArrayRef(Expected))
    return emitOpError("needs one row of updates for each index");
  return success();
}
