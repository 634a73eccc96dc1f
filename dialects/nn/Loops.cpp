#include "dialects/nn/Loops.h"

using namespace mlir;

namespace ingot::nn {

static constexpr std::array<StringRef, 4> KindNames{"carried", "sliced",
                                                    "fixed", "stacked"};

std::string Variable::symbol() const {
  return (KindNames[Is] + "$" + Twine(Number)).str();
}

std::optional<Variable> findVariable(Operation *Op) {
  StringRef Symbol;
  if (auto Read = dyn_cast_if_present<ReadOp>(Op))
    Symbol = Read.getGlobal();
  else if (auto Write = dyn_cast_if_present<WriteOp>(Op))
    Symbol = Write.getGlobal();
  auto [Prefix, Digits] = Symbol.split('$');
  const auto *Kind = llvm::find(KindNames, Prefix);
  unsigned Number = 0;
  if (Kind == KindNames.end() || Digits.getAsInteger(10, Number))
    return std::nullopt;
  return Variable{static_cast<Variable::Kind>(Kind - KindNames.begin()),
                  Number};
}

Value getOutside(LoopOp Loop, Variable Named) {
  ValueRange All =
      Named.Is == Variable::Stacked
          ? ValueRange(Loop.getResults().drop_front(Loop.getCarried().size()))
          : ValueRange(Loop.getODSOperands(Named.Is));
  return Named.Number < All.size() ? All[Named.Number] : Value();
}

/// For an op that a loop's verifier has passed.
static Variable getVariable(Operation *Op) {
  return findVariable(Op).value_or(Variable());
}

OpOperand &getOperandFor(ReadOp Read) {
  auto Loop = cast<LoopOp>(Read->getParentOp());
  Variable Named = getVariable(Read);
  return Loop->getOpOperand(Loop.getODSOperandIndexAndLength(Named.Is).first +
                            Named.Number);
}

OpResult getResultFor(WriteOp Write) {
  auto Loop = cast<LoopOp>(Write->getParentOp());
  Variable Named = getVariable(Write);
  return Loop->getResult(Named.Number +
                         (Named.isPerTurn() ? Loop.getCarried().size() : 0));
}

ReadOp addFixed(OpBuilder &B, Location Loc, LoopOp Loop, Value Outside) {
  Variable New{Variable::Fixed, static_cast<unsigned>(Loop.getFixed().size())};
  Loop.getFixedMutable().append(Outside);
  return ReadOp::create(B, Loc, Outside.getType(), New.symbol());
}

Value bringInto(Block *Graph, Value Outside) {
  auto Loop = dyn_cast<LoopOp>(Graph->getParentOp());
  if (!Loop)
    return Outside;
  auto B = OpBuilder::atBlockBegin(Graph);
  return addFixed(B, Loop.getLoc(), Loop, bringInto(Loop->getBlock(), Outside));
}

ReadOp findGlobalRead(Value V) {
  auto Read = V.getDefiningOp<ReadOp>();
  std::optional<Variable> Named = findVariable(Read);
  if (!Named)
    return Read;
  return Named->Is == Variable::Fixed
             ? findGlobalRead(getOperandFor(Read).get())
             : ReadOp();
}

SmallVector<WriteOp> getWrites(LoopOp Loop) {
  SmallVector<WriteOp> Writes(Loop.getNumResults());
  for (auto Write : Loop.getOps<WriteOp>())
    Writes[getResultFor(Write).getResultNumber()] = Write;
  return Writes;
}

SmallVector<Block *> listGraphs(Operation *Root) {
  SmallVector<Block *> Graphs;
  Root->walk([&](Operation *Op) {
    if (isa<EntryOp, LoopOp>(Op))
      Graphs.push_back(&Op->getRegion(0).front());
  });
  return Graphs;
}

Shape prependAxis(int64_t Times, ArrayRef<int64_t> Sizes) {
  Shape Longer{Times};
  llvm::append_range(Longer, Sizes);
  return Longer;
}

LoopBuilder::LoopBuilder(Location Loc, int64_t Times, bool Reverse, bool Lean)
    : Builder(Loc, Loc.getContext()), Whole(Loc), Times(Times),
      Reverse(Reverse), Lean(Lean) {
  setInsertionPointToEnd(&Graph.emplaceBlock());
}

Expr LoopBuilder::read(Variable Named, Type Tensor) {
  return make<ReadOp>(Tensor, Named.symbol());
}

Expr LoopBuilder::carry(Value Initial) {
  unsigned Number = Initials.size();
  Expr Old = read({Variable::Carried, Number}, Initial.getType());
  Initials.push_back(Initial);
  Nexts.push_back(Old);
  CarriedNumbers[Old] = Number;
  return Old;
}

void LoopBuilder::setNext(Value Old, Value Next) {
  Nexts[CarriedNumbers.at(Old)] = Next;
}

Expr LoopBuilder::take(Value Whole) {
  Value &Known = Slices[Whole];
  if (!Known) {
    Known = read({Variable::Sliced, static_cast<unsigned>(Sliced.size())},
                 typeOf(Whole).clone(shapeOf(Whole).drop_front()));
    Sliced.push_back(Whole);
  }
  return (*this)(Known);
}

void LoopBuilder::stack(Value Each) {
  if (StackedNumbers.try_emplace(Each, Stacked.size()).second)
    Stacked.push_back(Each);
}

void LoopBuilder::copy(ArrayRef<Operation *> Ops, IRMapping &Copies) {
  for (Operation *Op : Ops) {
    if (Op->getNumResults() != 0 && Copies.contains(Op->getResult(0)))
      continue;
    std::optional<Variable> Named = findVariable(Op);
    if (!Named) {
      clone(*Op, Copies);
      continue;
    }
    Value Outside = getOperandFor(cast<ReadOp>(Op)).get();
    setLoc(Op->getLoc());
    Copies.map(Op->getResult(0), Named->Is == Variable::Fixed ? Outside
                                 : Named->isPerTurn()         ? take(Outside)
                                                              : carry(Outside));
  }
}

/// Whether \p V costs less to make in each turn than to keep in memory.
static bool isMadeUp(Value V) {
  if (auto Reshape = V.getDefiningOp<ReshapeOp>())
    return isMadeUp(Reshape.getInput());
  return isa_and_present<ConstantOp, IotaOp, DataOp, BroadcastOp>(
      V.getDefiningOp());
}

/// Whether \p V is another tensor, seen in a way that a matmul can read.
static bool isSeen(Value V) {
  return isa_and_present<ReshapeOp, TransposeOp>(V.getDefiningOp()) ||
         getWidened(V);
}

Value LoopBuilder::bringIn(Value Outside, IRMapping &Inside) {
  if (Value Known = Inside.lookupOrNull(Outside))
    return Known;
  if (isMadeUp(Outside) || (Lean && isSeen(Outside))) {
    for (Value Operand : Outside.getDefiningOp()->getOperands())
      bringIn(Operand, Inside);
    return clone(*Outside.getDefiningOp(), Inside)->getResult(0);
  }
  setLoc(Outside.getLoc());
  Value Read = read({Variable::Fixed, static_cast<unsigned>(Fixed.size())},
                    Outside.getType());
  Fixed.push_back(Outside);
  Inside.map(Outside, Read);
  return Read;
}

void LoopBuilder::isolate() {
  SmallVector<OpOperand *> Uses;
  DenseSet<Block *> Own;
  Built.getGraph().walk([&](Block *Each) { Own.insert(Each); });
  Built.getGraph().walk([&](Operation *Op) {
    for (OpOperand &Use : Op->getOpOperands())
      if (!Own.contains(Use.get().getParentBlock()))
        Uses.push_back(&Use);
  });
  setInsertionPointToStart(Built.getBody());
  IRMapping Inside;
  for (OpOperand *Use : Uses)
    Use->set(bringIn(Use->get(), Inside));
}

LoopOp LoopBuilder::finish(OpBuilder &Outer) {
  SmallVector<Type> Types(ValueRange(Initials).getTypes());
  auto Write = [&](Variable::Kind Is, ArrayRef<Value> Values) {
    for (unsigned Number : llvm::seq<unsigned>(Values.size()))
      WriteOp::create(*this, Values[Number].getLoc(),
                      Variable{Is, Number}.symbol(), Values[Number], Value());
  };
  setInsertionPointToEnd(&Graph.front());
  Write(Variable::Carried, Nexts);
  Write(Variable::Stacked, Stacked);
  for (Value Each : Stacked)
    Types.push_back(typeOf(Each).clone(prependAxis(Times, shapeOf(Each))));
  Built = LoopOp::create(Outer, Whole, Types, Initials, Sliced, ValueRange(),
                         Times, Reverse, Lean, Streams);
  Built.getGraph().takeBody(Graph);
  isolate();
  Built.getFixedMutable().assign(Fixed);
  return Built;
}

Value LoopBuilder::getLast(Value Old) const {
  return Built->getResult(CarriedNumbers.at(Old));
}

Value LoopBuilder::getStacked(Value Each) const {
  return Built->getResult(Initials.size() + StackedNumbers.at(Each));
}

} // namespace ingot::nn
