#include "compiler/training/Stages.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

EntryOp findLastStage(ModuleOp Module) {
  EntryOp Last;
  for (EntryOp Entry : Module.getOps<EntryOp>())
    if (Entry.getKind() == EntryKind::Train)
      Last = Entry;
  return Last;
}

EntryOp addStageBefore(EntryOp Next) {
  OpBuilder B(Next);
  auto Entry =
      EntryOp::create(B, Next.getLoc(), Next.getKind(), Next.getRows());
  Entry.getGraph().emplaceBlock();
  return Entry;
}

GlobalOp Globals::declare(Role Kind, StringRef Symbol, RankedTensorType Tensor,
                          Location Loc) {
  auto Module = cast<ModuleOp>(Symbols.getOp());
  OpBuilder B(Module.getContext());
  auto Global = GlobalOp::create(B, Loc, Symbol, Kind, Tensor);
  Symbols.insert(Global, (*Module.getOps<EntryOp>().begin())->getIterator());
  return Global;
}

GlobalOp Globals::get(Role Kind, StringRef Name, Type Element) {
  std::string Symbol = GlobalOp::getSymbolFor(Kind, Name);
  if (GlobalOp Known = lookUp(Symbol))
    return Known;
  return declare(Kind, Symbol, RankedTensorType::get({}, Element),
                 Symbols.getOp()->getLoc());
}

GlobalOp Globals::addCarried(RankedTensorType Held, Location Loc) {
  std::string Symbol;
  do
    Symbol = GlobalOp::getSymbolFor(Role::Carried, std::to_string(Carried++));
  while (lookUp(Symbol));
  // A library's matmul is a batch of matrices, and so can land here directly.
  if (Held.getRank() == 2)
    Held = Held.clone({1, Held.getDimSize(0), Held.getDimSize(1)});
  return declare(Role::Carried, Symbol, Held, Loc);
}

Expr Globals::read(nn::Builder &B, GlobalOp Global, ArrayRef<int64_t> Sizes) {
  return B.reshape(B.make<ReadOp>(Global.getType(), Global.getSymName()),
                   Sizes);
}

void Globals::write(nn::Builder &B, GlobalOp Global, Value Next) {
  ArrayRef<int64_t> Sizes = cast<RankedTensorType>(Global.getType()).getShape();
  WriteOp::create(B, Global.getSymName(), B.reshape(Next, Sizes), Value());
}

void copyBackwardSlice(OpBuilder &B, ValueRange Values, IRMapping &Twins) {
  for (Operation *Op : inBlockOrder(findBackwardSlice(Values)))
    if (!Twins.contains(Op->getResult(0)))
      B.clone(*Op, Twins);
}

void hoist(Globals &Known, ValueRange Values, EntryOp Earlier) {
  nn::Builder B(Earlier.getLoc(), Earlier.getContext());
  B.setInsertionPointToEnd(Earlier.getBody());
  IRMapping Twins;
  DenseSet<Operation *> Copied;
  llvm::SetVector<Operation *> Moved;
  for (Operation *Op : inBlockOrder(findBackwardSlice(Values))) {
    B.clone(*Op, Twins);
    if (isa<ReadOp, DataOp, Inlinable>(Op) &&
        llvm::all_of(Op->getOperands(), [&](Value Operand) {
          return Copied.contains(Operand.getDefiningOp());
        }))
      Copied.insert(Op);
    else
      Moved.insert(Op);
  }

  for (Operation *Op : Moved) {
    for (Value Result : Op->getResults()) {
      auto Stays = [&](OpOperand &Use) {
        return !Moved.contains(
            Op->getBlock()->findAncestorOpInBlock(*Use.getOwner()));
      };
      if (llvm::none_of(Result.getUses(), Stays))
        continue;
      B.setLoc(Op->getLoc());
      GlobalOp Global = Known.addCarried(typeOf(Result), Op->getLoc());
      Globals::write(B, Global, Twins.lookup(Result));
      nn::Builder Later(Op->getLoc(), Op);
      Result.replaceUsesWithIf(Globals::read(Later, Global, shapeOf(Result)),
                               Stays);
    }
  }
  eraseDeadOps(Earlier);
}

Type getSumType(Type Element) {
  mlir::Builder B(Element.getContext());
  return isa<FloatType>(Element) ? Type(B.getF32Type()) : B.getI64Type();
}

Value getMean(Expr Sum, int64_t Count, Type Element) {
  nn::Builder &B = Sum.builder();
  auto Divisor = static_cast<double>(Count);
  return B.convert(isa<FloatType>(Element) ? Sum / Divisor
                                           : B.binary<FloorDivOp>(Sum, Divisor),
                   Element);
}

} // namespace ingot
