/// \file
/// Folders of the elementwise ops. None changes a rounding.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

Type ingot::nn::getBoolsLike(Type Tensor) {
  if (auto Ranked = dyn_cast<RankedTensorType>(Tensor))
    return Ranked.clone(IntegerType::get(Tensor.getContext(), 1));
  return Tensor;
}

Type ingot::nn::getIndexTypeFor(int64_t Count, MLIRContext *Context) {
  return IntegerType::get(Context, llvm::isInt<32>(Count) ? 32 : 64);
}

Type ingot::nn::getHalfType(Precision Format, MLIRContext *Context) {
  if (Format == Precision::BF16)
    return BFloat16Type::get(Context);
  return Format == Precision::F16 ? Float16Type::get(Context) : Type();
}

Value ingot::nn::getWidened(Value V) {
  auto Cast = V.getDefiningOp<CastOp>();
  return Cast && elementOf(V).isF32() && isHalf(elementOf(Cast.getInput()))
             ? Cast.getInput()
             : Value();
}

Value ingot::nn::getNarrowed(Value V) {
  auto Cast = V.getDefiningOp<CastOp>();
  return Cast && isHalf(elementOf(V)) && elementOf(Cast.getInput()).isF32()
             ? Cast.getInput()
             : Value();
}

static Value dropRightIdentity(Value Lhs, Value Rhs, double Identity) {
  return getConstant(Rhs) == Identity ? Lhs : Value();
}

static Value dropIdentity(Value First, Value Second, double Identity) {
  if (Value Kept = dropRightIdentity(First, Second, Identity))
    return Kept;
  return dropRightIdentity(Second, First, Identity);
}

OpFoldResult AddOp::fold(FoldAdaptor) {
  return dropIdentity(getLhs(), getRhs(), 0);
}

OpFoldResult SubOp::fold(FoldAdaptor) {
  return dropRightIdentity(getLhs(), getRhs(), 0);
}

OpFoldResult MulOp::fold(FoldAdaptor) {
  return dropIdentity(getLhs(), getRhs(), 1);
}

OpFoldResult DivOp::fold(FoldAdaptor) {
  return dropRightIdentity(getLhs(), getRhs(), 1);
}

OpFoldResult AndOp::fold(FoldAdaptor) {
  return dropIdentity(getLhs(), getRhs(), 1);
}

OpFoldResult SelectOp::fold(FoldAdaptor) {
  if (std::optional<double> Condition = getConstant(getCondition()))
    return *Condition != 0 ? getOnTrue() : getOnFalse();
  return getOnTrue() == getOnFalse() ? getOnTrue() : Value();
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (Value Half = getWidened(getInput()); Half && Half.getType() == getType())
    return Half;
  return getInput().getType() == getType() ? getInput() : Value();
}
