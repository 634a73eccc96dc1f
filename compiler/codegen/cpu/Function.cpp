#include "compiler/codegen/cpu/Function.h"

#include "dialects/kernel/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace ingot::cpu {

static constexpr StringLiteral LaunchAttribute = "ingot.launch";

void LaunchFacts::attachTo(Operation *Function) const {
  Builder B(Function);
  Function->setAttr(
      LaunchAttribute,
      B.getDictionaryAttr({{"groups", B.getI64IntegerAttr(Groups)},
                           {"grain", B.getI64IntegerAttr(Grain)},
                           {"scratch", B.getI64IntegerAttr(ScratchBytes)}}));
}

std::optional<LaunchFacts> LaunchFacts::of(Operation *Function) {
  auto Facts = Function->getAttrOfType<DictionaryAttr>(LaunchAttribute);
  if (!Facts)
    return std::nullopt;
  auto Get = [&](StringRef Name) {
    return Facts.getAs<IntegerAttr>(Name).getInt();
  };
  return LaunchFacts{Get("groups"), Get("grain"), Get("scratch")};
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

Function::Function(Code &C, StringRef Name, TypeRange PointerTypes) {
  SmallVector<Type> Types(PointerTypes);
  Types.append({C.getI64Type(), C.getI64Type(),
                C.getType<kernel::PointerType>(C.getF32Type())});
  Block *Body = beginFunction(C, Name, Types);
  size_t Count = PointerTypes.size();
  Op = Body->getParentOp();
  Pointers = Body->getArguments().take_front(Count);
  Begin = C(Body->getArgument(Count));
  End = C(Body->getArgument(Count + 1));
  Scratch = Body->getArgument(Count + 2);
}

} // namespace ingot::cpu
