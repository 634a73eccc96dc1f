/// \file
/// The generated definitions of the nn dialect.

#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot::nn;

#include "dialects/nn/Dialect.cpp.inc"
#include "dialects/nn/Enums.cpp.inc"
#include "dialects/nn/Interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/nn/Ops.cpp.inc"

void NNDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/nn/Ops.cpp.inc"
      >();
}

Operation *NNDialect::materializeConstant(OpBuilder &B, Attribute Splat, Type,
                                          Location Loc) {
  return ConstantOp::create(B, Loc, cast<ElementsAttr>(Splat));
}
