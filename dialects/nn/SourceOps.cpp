/// \file
/// Constants and data.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

std::optional<double> ingot::nn::getConstant(Value V) {
  auto Constant = V.getDefiningOp<ConstantOp>();
  if (!Constant)
    return std::nullopt;
  ElementsAttr Splat = Constant.getValue();
  if (isa<FloatType>(elementOf(V)))
    return Splat.getSplatValue<APFloat>().convertToDouble();
  // Booleans and bytes are the unsigned types.
  auto Bits = Splat.getSplatValue<APInt>();
  return Bits.roundToDouble(/*isSigned=*/Bits.getBitWidth() > 8);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult ConstantOp::verify() {
  if (!isa<SplatElementsAttr>(getValue()))
    return emitOpError("needs one value for all elements; use nn.data");
  return success();
}

LogicalResult DataOp::verify() {
  if (!isa<DenseElementsAttr>(getValue()))
    return emitOpError("needs dense elements");
  return success();
}
