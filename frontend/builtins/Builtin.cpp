#include "frontend/builtins/Builtin.h"

using namespace mlir;

namespace ingot::frontend {

static const std::map<StringRef, Builtin> &getTable() {
  static const auto Table = [] {
    std::map<StringRef, Builtin> All;
    for (auto *GetFamily :
         {getCompositeBuiltins, getDerivedBuiltins, getEinsumBuiltins,
          getOrderingBuiltins, getElementwiseBuiltins, getLanguageBuiltins,
          getLoopBuiltins, getReaderBuiltins, getReductionBuiltins,
          getShapeBuiltins, getSourceBuiltins, getWindowBuiltins})
      for (const Builtin &Function : GetFamily())
        All[Function.Name] = Function;
    return All;
  }();
  return Table;
}

Object Builtin::getDefault(StringRef Parameter) const {
  for (const auto &[Known, Value] : Defaults)
    if (Known == Parameter)
      return Value;
  return {};
}

const Builtin *findBuiltin(StringRef Name) {
  auto Found = getTable().find(Name);
  return Found == getTable().end() ? nullptr : &Found->second;
}

std::vector<StringRef> getBuiltinNames() {
  auto Names = llvm::make_first_range(getTable());
  return {Names.begin(), Names.end()};
}

} // namespace ingot::frontend
