#include "compiler/graph/LoopMotion.h"

#include "compiler/graph/Batching.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// Anything else fuses with its neighbours, and is cheaper there.
static bool needsKernel(Operation *Op) { return !isa<Inlinable, ReadOp>(Op); }

/// Whether the sum of \p Op over all turns is \p Op of its operands' sums.
static bool isLinear(Operation *Op) {
  return isa<AddOp, SubOp, NegOp, ReshapeOp, TransposeOp, SliceOp, ConcatOp>(
      Op);
}

namespace {

/// Builds a loop again, without what it can leave to the ops around it.
class Mover {
public:
  Mover(LoopOp Old, std::optional<Motion> Moved)
      : Old(Old), Writes(getWrites(Old)), Moved(Moved),
        Outer(Old.getLoc(), Old.getOperation()), New(Old) {}

  /// Gives the new loop, or null if none is needed.
  LoopOp run();
  /// The ops that have moved out, and are worth a kernel.
  int64_t count() const { return Count; }

private:
  /// What a value depends on, and whether it can be had for all turns at once.
  enum Kind : uint8_t { Invariant, Early, Sequential };

  Kind kindOf(Value V) const { return Kinds.lookup(V.getDefiningOp()); }
  bool canBatch(Operation *Op) const;
  void classify();
  bool canSum(Value Term) const;
  Value findTerm(unsigned Number) const;
  void findNeeded();
  void findLate();
  bool isRedone(Value V) const;
  void want(Value V);
  void wantSum(Value Term);
  OfTurns getAll(Value V);
  Value getSum(Value Term);
  void copyTurn();

  LoopOp Old;
  SmallVector<WriteOp> Writes;
  std::optional<Motion> Moved;
  nn::Builder Outer;
  LoopBuilder New;
  DenseMap<Operation *, Kind> Kinds;
  /// For each result, whether it is needed; and the term of one that is a sum
  /// which can follow the loop.
  SmallVector<bool> Needed;
  SmallVector<Value> Terms;
  /// What later turns need, and what can follow the loop for all turns.
  DenseSet<Operation *> Recurrent, Late;
  /// What the new loop must stack for the ops after it.
  llvm::SetVector<Value> Wanted;
  SmallVector<Value> Carried;
  IRMapping Inside, Outside;
  int64_t Count = 0;
};

} // namespace

bool Mover::canBatch(Operation *Op) const {
  return Moved == Motion::Turns &&
         ingot::canBatch(Op, [&](Value V) { return kindOf(V) != Invariant; });
}

void Mover::classify() {
  for (Operation &Op : *Old.getBody()) {
    Kind Own = Invariant;
    for (Value Operand : Op.getOperands())
      Own = std::max(Own, kindOf(Operand));
    std::optional<Variable> Named = findVariable(&Op);
    if (Named && Named->Is != Variable::Fixed)
      Own = Named->isWritten() ? Sequential : Early;
    else if (!Named && (!Moved || (Own == Early && !canBatch(&Op))))
      Own = Sequential;
    Kinds[&Op] = Own;
  }
}

bool Mover::canSum(Value Term) const {
  Operation *Op = Term.getDefiningOp();
  return kindOf(Term) == Invariant || canSumTurns(Op) ||
         (isLinear(Op) &&
          llvm::all_of(Op->getOperands(), [&](Value V) { return canSum(V); }));
}

/// What each turn of a backward pass adds to \p Number, if it does no more with
/// it. A weight's gradient is then one large matmul.
Value Mover::findTerm(unsigned Number) const {
  auto Add = WriteOp(Writes[Number]).getValue().getDefiningOp<AddOp>();
  if (Moved != Motion::Turns || !Add || !Add->hasOneUse() ||
      phaseOf(Add.getLoc()) != Phase::Backward || !Add.getLhs().hasOneUse())
    return {};
  std::optional<Variable> Sum = findVariable(Add.getLhs().getDefiningOp());
  return Sum && Sum->Is == Variable::Carried && Sum->Number == Number &&
                 canSum(Add.getRhs())
             ? Add.getRhs()
             : Value();
}

void Mover::findNeeded() {
  SmallVector<Value> Roots;
  for (auto [Write, Result] : llvm::zip_equal(Writes, Old.getResults())) {
    Needed.push_back(!Result.use_empty());
    if (Needed.back())
      Roots.push_back(Write.getValue());
  }
  for (size_t Known = 0; Known < Roots.size();) {
    Known = Roots.size();
    for (Operation *Op : findBackwardSlice(Roots))
      if (std::optional<Variable> Named = findVariable(Op);
          Named && Named->isWritten() &&
          !std::exchange(Needed[Named->Number], true))
        Roots.push_back(Writes[Named->Number].getValue());
  }
  Terms.resize(Needed.size());
  Roots.clear();
  for (unsigned Number : llvm::seq<unsigned>(Old.getCarried().size())) {
    if (!Needed[Number])
      continue;
    Terms[Number] = findTerm(Number);
    if (!Terms[Number])
      Roots.push_back(Writes[Number].getValue());
  }
  Recurrent.insert_range(findBackwardSlice(Roots));
}

void Mover::findLate() {
  for (Operation &Op : *Old.getBody())
    if (Kinds[&Op] == Sequential && !Recurrent.contains(&Op) &&
        !isa<ReadOp, WriteOp>(Op) && canBatch(&Op) &&
        (needsKernel(&Op) || llvm::any_of(Op.getOperands(), [&](Value V) {
           return Late.contains(V.getDefiningOp());
         })))
      Late.insert(&Op);
}

/// Whether \p V is computed outside for all turns, if it is wanted there.
bool Mover::isRedone(Value V) const {
  Operation *Op = V.getDefiningOp();
  return kindOf(V) != Sequential || Late.contains(Op) ||
         (Op->hasTrait<Rearranges>() && canBatch(Op));
}

void Mover::want(Value V) {
  auto Follows = [&](Value Each) {
    if (!isRedone(Each))
      Wanted.insert(Each);
    return isRedone(Each);
  };
  findBackwardSlice(V, Follows);
}

void Mover::wantSum(Value Term) {
  Operation *Op = Term.getDefiningOp();
  if (kindOf(Term) == Invariant)
    return;
  for (Value Operand : Op->getOperands())
    canSumTurns(Op) ? want(Operand) : wantSum(Operand);
}

OfTurns Mover::getAll(Value V) {
  auto IsMissing = [&](Value Each) { return !Outside.contains(Each); };
  for (Operation *Op : inBlockOrder(findBackwardSlice(V, IsMissing))) {
    Count += needsKernel(Op) ? 1 : 0;
    if (auto Read = dyn_cast<ReadOp>(Op)) {
      Outside.map(Read.getResult(), getOperandFor(Read).get());
    } else if (Kinds[Op] == Invariant) {
      Outer.clone(*Op, Outside);
    } else {
      auto Operands = llvm::map_to_vector(Op->getOperands(), [&](Value Each) {
        return OfTurns{Outside.lookup(Each), kindOf(Each) != Invariant};
      });
      Outside.map(Op->getResults(), batch(Outer, Op, Operands, Old.getTimes()));
    }
  }
  return {Outside.lookup(V), kindOf(V) != Invariant};
}

Value Mover::getSum(Value Term) {
  Operation *Op = Term.getDefiningOp();
  if (kindOf(Term) == Invariant)
    return Outer(getAll(Term).Whole) * static_cast<double>(Old.getTimes());
  if (!canSumTurns(Op))
    return Outer.cloneOn(
        Op,
        llvm::map_to_vector(Op->getOperands(),
                            [&](Value V) { return getSum(V); }),
        Term.getType());
  ++Count;
  return sumTurns(Outer, Op,
                  llvm::map_to_vector(Op->getOperands(),
                                      [&](Value V) { return getAll(V); }),
                  Old.getTimes());
}

void Mover::copyTurn() {
  SmallVector<Value> Roots(Wanted.getArrayRef());
  Carried.resize(Old.getCarried().size());
  for (auto [Number, Initial] : llvm::enumerate(Old.getCarried()))
    if (Needed[Number] && !Terms[Number]) {
      Carried[Number] = New.carry(Initial);
      Roots.push_back(Writes[Number].getValue());
    }
  auto Stays = [&](Value V) {
    Operation *Op = V.getDefiningOp();
    std::optional<Variable> Named = findVariable(Op);
    if (Named && Named->isWritten())
      Inside.map(V, Carried[Named->Number]);
    else if (kindOf(V) == Invariant)
      Inside.map(V, getAll(V).Whole);
    else if (kindOf(V) == Early && needsKernel(Op))
      Inside.map(V, New.take(getAll(V).Whole));
    return !Inside.contains(V);
  };
  SmallVector<Operation *, 0> Ops = findBackwardSlice(Roots, Stays);
  llvm::append_range(Ops, Old.getOps<BackwardStartOp>());
  New.copy(inBlockOrder(Ops), Inside);
  for (auto [Own, Write] : llvm::zip(Carried, Writes))
    if (Own)
      New.setNext(Own, Inside.lookup(Write.getValue()));
  for (Value Each : Wanted)
    New.stack(Inside.lookup(Each));
}

LoopOp Mover::run() {
  classify();
  findNeeded();
  findLate();
  size_t Sums = Old.getCarried().size();
  // A view alone is no reason to follow the loop: it would take a copy.
  auto Follows = [&](Value Each) {
    return Moved == Motion::Turns &&
           (kindOf(Each) != Sequential || Late.contains(Each.getDefiningOp()));
  };
  for (auto [Number, Write] : llvm::enumerate(Writes)) {
    if (Terms[Number])
      wantSum(Terms[Number]);
    else if (Number >= Sums && Needed[Number] && Follows(Write.getValue()))
      want(Write.getValue());
    else if (Number >= Sums && Needed[Number])
      Wanted.insert(Write.getValue());
  }
  copyTurn();
  LoopOp Built = New.finish(Outer);
  for (Value Each : Wanted)
    Outside.map(Each, New.getStacked(Inside.lookup(Each)));

  for (auto [Number, Write, Result] :
       llvm::enumerate(Writes, Old.getResults())) {
    if (Result.use_empty())
      continue;
    Value Same;
    if (Terms[Number]) {
      Value Sum = getSum(Terms[Number]);
      Same = Outer(Old.getCarried()[Number]) + Sum;
    } else if (Number < Sums) {
      Same = New.getLast(Carried[Number]);
    } else {
      Same = Outer.broadcast(getAll(Write.getValue()).Whole, shapeOf(Result));
    }
    Result.replaceAllUsesWith(Same);
  }
  Old.erase();
  if (Built.getNumResults() > 0)
    return Built;
  Built.erase();
  return {};
}

/// From the last op, so that a backward loop lets go of residuals first.
static int64_t moveOutOfLoops(Block &Graph, Motion Moved) {
  int64_t Count = 0;
  for (Operation *Op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(Graph)))) {
    if (Op->getNumResults() > 0 && isOpTriviallyDead(Op)) {
      Op->erase();
      continue;
    }
    auto Loop = dyn_cast<LoopOp>(Op);
    if (!Loop) {
      for (Region &Inner : Op->getRegions())
        Count += moveOutOfLoops(Inner.front(), Moved);
      continue;
    }
    // What this loop no longer needs, those within it need not give.
    Loop = Mover(Loop, std::nullopt).run();
    Count += moveOutOfLoops(*Loop.getBody(), Moved);
    Mover Again(Loop, Loop.getLean() ? std::nullopt : std::optional(Moved));
    Again.run();
    Count += Again.count();
  }
  return Count;
}

int64_t moveOutOfLoops(ModuleOp Module, Motion Moved) {
  int64_t Count = 0;
  for (auto Entry : Module.getOps<EntryOp>()) {
    if (!Entry.walk([](LoopOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      continue;
    int64_t Own = moveOutOfLoops(*Entry.getBody(), Moved);
    Count += isInStep(Entry) ? Own : 0;
    eraseDeadOps(Entry);
  }
  return Count;
}

} // namespace ingot
