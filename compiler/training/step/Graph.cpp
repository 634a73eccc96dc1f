#include "compiler/training/step/Graph.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

static EntryOp appendEntry(ModuleOp Module, Location Loc, EntryKind Kind,
                           int64_t Rows) {
  auto B = OpBuilder::atBlockEnd(Module.getBody());
  auto Entry = EntryOp::create(B, Loc, Kind, Rows);
  Entry.getGraph().emplaceBlock();
  return Entry;
}

EntryBuilder::EntryBuilder(ModuleOp Module, Location Loc, EntryKind Kind,
                           int64_t Rows)
    : EntryBuilder(appendEntry(Module, Loc, Kind, Rows)) {}

EntryBuilder::EntryBuilder(EntryOp Existing)
    : nn::Builder(Existing.getLoc(), Existing.getContext()), Entry(Existing) {
  setInsertionPointToEnd(Entry.getBody());
}

Expr EntryBuilder::read(StringRef Symbol, Type Tensor) {
  return make<ReadOp>(Tensor, Symbol);
}

Expr EntryBuilder::readScalar(Role Role, StringRef Name, Type Element) {
  return read(GlobalOp::getSymbolFor(Role, Name),
              RankedTensorType::get({}, Element));
}

void EntryBuilder::write(StringRef Symbol, Value Next, Value Guard) {
  WriteOp::create(*this, Symbol, Next, Guard);
}

void EntryBuilder::report(StringRef Name, Value Next) {
  write(GlobalOp::getSymbolFor(Role::Report, Name), Next);
}

Value cloneBackwardSlice(OpBuilder &B, Value Root, IRMapping &Copies,
                         function_ref<void(Operation *)> Check) {
  auto Slice =
      findBackwardSlice(Root, [&](Value V) { return !Copies.contains(V); });
  llvm::for_each(Slice, Check);
  for (Operation *Op : inBlockOrder(Slice))
    B.clone(*Op, Copies);
  return Copies.lookup(Root);
}

StringRef getTensorName(ReadOp Read) {
  StringRef Symbol = Read.getGlobal();
  return getPrefixedRole(Read) ? Symbol.split('$').second : Symbol;
}

std::string describeRead(ReadOp Read) {
  bool IsInput = getPrefixedRole(Read) == Role::Input;
  return ((IsInput ? "the input '" : "'") + getTensorName(Read) + "'").str();
}

} // namespace ingot::step
