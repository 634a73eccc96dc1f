/// \file
/// The generated definitions of the nn dialect.

#include "dialects/nn/Ops.h"
#include "dialects/nn/Windows.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

#include "dialects/nn/Dialect.cpp.inc"
#include "dialects/nn/Enums.cpp.inc"
#include "dialects/nn/Interfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/nn/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/nn/Ops.cpp.inc"

void NNDialect::initialize() {
  addTypes<TokenType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/nn/Ops.cpp.inc"
      >();
}

Operation *NNDialect::materializeConstant(OpBuilder &B, Attribute Splat, Type,
                                          Location Loc) {
  return ConstantOp::create(B, Loc, cast<ElementsAttr>(Splat));
}

LogicalResult NNDialect::verifyOperationAttribute(Operation *Op,
                                                  NamedAttribute Given) {
  StringRef Name = Given.getName();
  bool IsMark = llvm::is_contained({PinnedAttribute, StoredAttribute,
                                    ConvolvedAttribute, ApproximateAttribute},
                                   Name);
  if (!IsMark && Name != ConcurrentAttribute)
    return Op->emitOpError("has the unknown attribute '") << Name << "'";
  if (IsMark ? !isa<UnitAttr>(Given.getValue())
             : !isa<IntegerAttr>(Given.getValue()))
    return Op->emitOpError("needs ")
           << (IsMark ? "no value" : "an integer") << " for '" << Name << "'";
  return success();
}

bool ingot::nn::runsWithPrevious(Operation *Op) {
  Attribute Number = Op ? Op->getAttr(ConcurrentAttribute) : Attribute();
  return Number && Op->getPrevNode() &&
         Op->getPrevNode()->getAttr(ConcurrentAttribute) == Number;
}

Type ingot::nn::getSumType(Type Element) {
  mlir::Builder B(Element.getContext());
  return isa<FloatType>(Element) ? Type(B.getF32Type()) : B.getI64Type();
}

bool ingot::nn::isCommand(Operation *Op) {
  return isa<LoopOp, CollectiveOp>(Op);
}

Value ingot::nn::skipCopies(Value V) {
  while (getRearranged(V) || V.getDefiningOp<CastOp>())
    V = V.getDefiningOp()->getOperand(0);
  return V;
}
