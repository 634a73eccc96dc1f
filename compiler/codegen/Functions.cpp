#include "compiler/codegen/Functions.h"

#include "dialects/kernel/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace ingot {

void LaunchFacts::attachTo(Operation *Function) const {
  Builder B(Function);
  Function->setAttr(
      kernel::LaunchAttribute,
      B.getDictionaryAttr({{"groups", B.getI64IntegerAttr(Groups)},
                           {"grain", B.getI64IntegerAttr(Grain)},
                           {"scratch", B.getI64IntegerAttr(ScratchBytes)},
                           {"lanes", B.getI64IntegerAttr(Lanes)}}));
}

std::optional<LaunchFacts> LaunchFacts::of(Operation *Function) {
  auto Facts = Function->getAttrOfType<DictionaryAttr>(kernel::LaunchAttribute);
  if (!Facts)
    return std::nullopt;
  auto Get = [&](StringRef Name) {
    return Facts.getAs<IntegerAttr>(Name).getInt();
  };
  return LaunchFacts{Get("groups"), Get("grain"), Get("scratch"), Get("lanes")};
}

Block *beginFunction(Code &C, StringRef Name, TypeRange Arguments) {
  auto Func = func::FuncOp::create(C, Name, C.getFunctionType(Arguments, {}));
  for (auto [Number, Type] : llvm::enumerate(Arguments))
    if (isa<kernel::PointerType>(Type))
      Func.setArgAttr(Number, "llvm.noalias", C.getUnitAttr());
  Block *Body = Func.addEntryBlock();
  C.setInsertionPointToStart(Body);
  C.setInsertionPoint(func::ReturnOp::create(C));
  return Body;
}

void callFunction(Code &C, StringRef Name, ValueRange Arguments) {
  func::CallOp::create(C, Name, TypeRange(), Arguments);
}

} // namespace ingot
