/// \file
/// Shape functions of the composites.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

static LogicalResult needLastAxis(std::optional<Location> Loc, Value Input) {
  if (rankOf(Input) == 0)
    return emitOptionalError(Loc, "the input needs an axis");
  return success();
}

/// The type with one \p Element for each row of \p Input.
static Type getPerRowType(Value Input, Type Element) {
  return RankedTensorType::get(shapeOf(Input).drop_back(), Element);
}

LogicalResult SoftmaxOp::verify() { return needLastAxis(getLoc(), getInput()); }

LogicalResult LogSoftmaxOp::verify() {
  return needLastAxis(getLoc(), getInput());
}

LogicalResult ArgmaxOp::inferReturnTypes(MLIRContext *Context,
                                         std::optional<Location> Loc,
                                         Adaptor Op,
                                         SmallVectorImpl<Type> &Types) {
  if (failed(needLastAxis(Loc, Op.getInput())))
    return failure();
  Types.push_back(getPerRowType(Op.getInput(), IntegerType::get(Context, 64)));
  return success();
}

LogicalResult NormalizeOp::inferReturnTypes(MLIRContext *Context,
                                            std::optional<Location> Loc,
                                            Adaptor Op,
                                            SmallVectorImpl<Type> &Types) {
  if (failed(needLastAxis(Loc, Op.getInput())))
    return failure();
  Types.push_back(Op.getInput().getType());
  Types.push_back(getPerRowType(Op.getInput(), Float32Type::get(Context)));
  return success();
}

LogicalResult CrossEntropyOp::inferReturnTypes(MLIRContext *Context,
                                               std::optional<Location> Loc,
                                               Adaptor Op,
                                               SmallVectorImpl<Type> &Types) {
  if (failed(needLastAxis(Loc, Op.getLogits())))
    return failure();
  if (shapeOf(Op.getLogits()).drop_back() != shapeOf(Op.getLabels()))
    return emitOptionalError(Loc, "each row of logits needs one label");
  Types.push_back(getPerRowType(Op.getLogits(), Float32Type::get(Context)));
  return success();
}

LogicalResult PickOp::inferReturnTypes(MLIRContext *,
                                       std::optional<Location> Loc, Adaptor Op,
                                       SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Tables = shapeOf(Op.getTables());
  Shape Sizes(shapeOf(Op.getIndices()));
  if (Tables.size() < 2 || Sizes.empty() || Sizes[0] != Tables[0])
    return emitOptionalError(Loc, "each row of indices needs a table");
  llvm::append_range(Sizes, Tables.drop_front(2));
  Types.push_back(typeOf(Op.getTables()).clone(Sizes));
  return success();
}

LogicalResult PickGradOp::verify() {
  Shape Expected(shapeOf(getIndices()));
  if (rankOf(*this) < 2 || Expected.empty() || Expected[0] != shapeOf(*this)[0])
    return emitOpError("needs a table for each row of indices");
  llvm::append_range(Expected, shapeOf(*this).drop_front(2));
  if (shapeOf(getUpdates()) != ArrayRef(Expected) ||
      getSumType(elementOf(getUpdates())) != elementOf(*this))
    return emitOpError("needs one row of updates for each index");
  return success();
}

LogicalResult ArgsortOp::inferReturnTypes(MLIRContext *Context,
                                          std::optional<Location> Loc,
                                          Adaptor Op,
                                          SmallVectorImpl<Type> &Types) {
  if (failed(needLastAxis(Loc, Op.getInput())))
    return failure();
  Shape Sizes(shapeOf(Op.getInput()));
  int64_t Count = Op.getCountAttr().getInt();
  if (Count < 1 || Count > Sizes.back() || Sizes.back() >= MostSorted)
    return emitOptionalError(Loc, "cannot take ", Count, " of ", Sizes.back(),
                             " in order");
  Sizes.back() = Count;
  Types.push_back(RankedTensorType::get(Sizes, IntegerType::get(Context, 32)));
  return success();
}

LogicalResult ExpertsOp::inferReturnTypes(MLIRContext *Context,
                                          std::optional<Location> Loc,
                                          Adaptor Op,
                                          SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Weight = shapeOf(Op.getWeight());
  int64_t Rows = countOf(Op.getChoice());
  if (Weight.size() != 3 || Op.getInput().getType() !=
                                typeOf(Op.getWeight()).clone({Rows, Weight[1]}))
    return emitOptionalError(Loc,
                             "each choice needs a row that fits the weight");
  Types.push_back(
      RankedTensorType::get({Rows, Weight[2]}, Float32Type::get(Context)));
  return success();
}

LogicalResult ExpertsGradOp::verify() {
  int64_t Rows = countOf(getChoice());
  if (shapeOf(getInput()) != ArrayRef{Rows, shapeOf(*this)[1]} ||
      shapeOf(getGradient()) != ArrayRef{Rows, shapeOf(*this)[2]})
    return emitOpError("needs two rows that fit the weight for each choice");
  return success();
}
