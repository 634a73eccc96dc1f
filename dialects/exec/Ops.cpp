#include "dialects/exec/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::exec;

#include "dialects/exec/Dialect.cpp.inc"
#include "dialects/exec/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/exec/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/exec/Ops.cpp.inc"

void ExecDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/exec/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/exec/Ops.cpp.inc"
      >();
}

SettingsOp SettingsOp::of(ModuleOp Module) {
  auto All = Module.getOps<SettingsOp>();
  return All.empty() ? SettingsOp() : *All.begin();
}
