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

/// Gives the types of an attention's result and log-sum-exp.
template <typename AdaptorT>
static LogicalResult inferAttention(std::optional<Location> Loc, AdaptorT Op,
                                    SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Q = shapeOf(Op.getQuery()), V = shapeOf(Op.getValue());
  if (Q.size() != 4 || V.size() != 4)
    return emitOptionalError(Loc, "attention takes [batch, time, heads, size]");
  RankedTensorType Like = typeOf(Op.getQuery());
  bool MayShare = std::is_same_v<AdaptorT, AttentionGradOp::Adaptor>;
  int64_t Heads = MayShare && V[2] > 0 && Q[2] % V[2] == 0 ? V[2] : Q[2];
  if (Op.getKey().getType() != Like.clone({Q[0], V[1], Heads, Q[3]}) ||
      Op.getValue().getType() != Like.clone({Q[0], V[1], Heads, V[3]}))
    return emitOptionalError(Loc, "the key and value do not fit the query");
  if (Op.getMask() &&
      shapeOf(Op.getMask()) != ArrayRef<int64_t>{Q[0], Q[2], Q[1], V[1]})
    return emitOptionalError(Loc, "the mask must be [batch, heads, T, S]");
  Types.push_back(Like.clone({Q[0], Q[1], Q[2], V[3]}));
  Types.push_back(
      Like.clone({Q[0], Q[2], Q[1]}, Float32Type::get(Like.getContext())));
  return success();
}

LogicalResult AttentionOp::inferReturnTypes(MLIRContext *,
                                            std::optional<Location> Loc,
                                            Adaptor Op,
                                            SmallVectorImpl<Type> &Types) {
  return inferAttention(Loc, Op, Types);
}

LogicalResult AttentionGradOp::inferReturnTypes(MLIRContext *,
                                                std::optional<Location> Loc,
                                                Adaptor Op,
                                                SmallVectorImpl<Type> &Types) {
  SmallVector<Type> Forward;
  if (failed(inferAttention(Loc, Op, Forward)))
    return failure();
  if (Op.getGradient().getType() != Forward[0] ||
      Op.getLogSumExp().getType() != Forward[1] ||
      Op.getDelta().getType() != Forward[1])
    return emitOptionalError(Loc, "the operands do not fit the attention");
  auto Rows = static_cast<int64_t>(Op.getPacked());
  int64_t Columns = 0;
  for (Value Each : Op.getOperands().take_front(3)) {
    if (Rows == 0)
      Types.push_back(Each.getType());
    else if (Rows < 0 || countOf(Each) % Rows != 0)
      return emitOptionalError(Loc, "a gradient does not divide into ", Rows,
                               " rows");
    else
      Columns += countOf(Each) / Rows;
  }
  if (Rows != 0)
    Types.push_back(typeOf(Op.getQuery()).clone({Rows, Columns}));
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
