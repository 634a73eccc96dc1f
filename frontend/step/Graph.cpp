#include "frontend/step/Graph.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

void declareGlobal(OpBuilder &B, Location Loc, Role Role, StringRef Name,
                   RankedTensorType Type) {
  GlobalOp::create(B, Loc, GlobalOp::getSymbolFor(Role, Name), Role, Type);
}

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

SmallVector<Operation *, 0> findCone(ValueRange Roots,
                                     const IRMapping &Copies) {
  llvm::SetVector<Operation *> Cone;
  auto Include = [&](Value V) {
    if (!Copies.contains(V))
      Cone.insert(V.getDefiningOp());
  };
  llvm::for_each(Roots, Include);
  size_t Visited = 0;
  while (Visited < Cone.size())
    llvm::for_each(Cone[Visited++]->getOperands(), Include);
  return Cone.takeVector();
}

Value cloneCone(OpBuilder &B, Value Root, IRMapping &Copies,
                function_ref<void(Operation *)> Check) {
  auto Cone = findCone(Root, Copies);
  llvm::for_each(Cone, Check);
  llvm::sort(Cone, [](Operation *First, Operation *Second) {
    return First->isBeforeInBlock(Second);
  });
  for (Operation *Op : Cone)
    B.clone(*Op, Copies);
  return Copies.lookup(Root);
}

std::optional<Role> getPrefixedRole(ReadOp Read) {
  auto [Prefix, Name] = Read.getGlobal().split('$');
  return Name.empty() ? std::nullopt : symbolizeRole(Prefix);
}

StringRef getTensorName(ReadOp Read) {
  StringRef Symbol = Read.getGlobal();
  return getPrefixedRole(Read) ? Symbol.split('$').second : Symbol;
}

std::string describeRead(ReadOp Read) {
  bool IsInput = getPrefixedRole(Read) == Role::Input;
  return ((IsInput ? "the input '" : "'") + getTensorName(Read) + "'").str();
}

void eraseDeadOps(Block &Graph) {
  for (Operation &Op : llvm::make_early_inc_range(llvm::reverse(Graph))) {
    if (auto Grad = dyn_cast<GradOp>(Op))
      eraseDeadOps(*Grad.getBody());
    else if (Op.getNumResults() > 0 && Op.use_empty())
      Op.erase();
  }
}

} // namespace ingot::frontend
