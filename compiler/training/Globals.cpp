#include "compiler/training/Globals.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

SmallVector<EntryOp> findSteps(ModuleOp Module) {
  return llvm::filter_to_vector(Module.getOps<EntryOp>(), [](EntryOp Entry) {
    return trains(Entry.getKind());
  });
}

GlobalOp Globals::get(Role Kind, StringRef Name, Type Element) {
  std::string Symbol = GlobalOp::getSymbolFor(Kind, Name);
  if (GlobalOp Known = lookUp(Symbol))
    return Known;
  auto Module = cast<ModuleOp>(Symbols.getOp());
  OpBuilder B(Module.getContext());
  auto Global = GlobalOp::create(B, Module.getLoc(), Symbol, Kind,
                                 RankedTensorType::get({}, Element));
  Symbols.insert(Global, (*Module.getOps<EntryOp>().begin())->getIterator());
  return Global;
}

} // namespace ingot
