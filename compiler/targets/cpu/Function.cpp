#include "compiler/targets/cpu/Function.h"

#include "dialects/kernel/Ops.h"

using namespace mlir;

namespace ingot::cpu {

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
