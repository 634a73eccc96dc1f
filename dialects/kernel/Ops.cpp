#include "dialects/kernel/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::kernel;

#include "dialects/kernel/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/kernel/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/Ops.cpp.inc"

void KernelDialect::initialize() {
  addTypes<PointerType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/kernel/Ops.cpp.inc"
      >();
}

LogicalResult KernelDialect::verifyOperationAttribute(Operation *Op,
                                                      NamedAttribute Given) {
  StringRef Name = Given.getName();
  if (Name != LaunchAttribute)
    return Op->emitOpError("has the unknown attribute '") << Name << "'";
  auto Facts = dyn_cast<DictionaryAttr>(Given.getValue());
  for (StringRef Key : {"groups", "grain", "scratch", "lanes"})
    if (!Facts || !Facts.getAs<IntegerAttr>(Key))
      return Op->emitOpError("needs an integer for '")
             << Key << "' in '" << Name << "'";
  return success();
}

LogicalResult FuncOp::verifyRegions() {
  if (!llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<PointerType>))
    return emitOpError("takes only pointers");
  return success();
}
