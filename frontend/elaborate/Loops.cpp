/// \file
/// Builds an nn.loop from one run of its function. That runs amid the graph
/// around it, so whatever depends on no variable, a parameter or an input for
/// one, stays outside and can be used again there.

#include "dialects/nn/Loops.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Limits.h"

using namespace mlir;

namespace ingot::frontend {

void Elaborator::refuseInLoop(const Twine &What, Span Where) const {
  if (!Loops.empty())
    fail(Where,
         "{0} cannot stand in the function of a 'scan' or a 'repeat'; return "
         "the value from it, and use it after the loop",
         What.str());
}

void Elaborator::beginLoop(int64_t Times, bool Reverse, Span Where) {
  int64_t Turns = Times;
  for (const OpenLoop &Outer : Loops)
    Turns = std::min(Turns, limits::Turns + 1) * Outer.Times;
  if (Turns > limits::Turns)
    fail(Where, "a loop may have at most {0} turns, with the loops around it",
         limits::Turns);
  Block &Graph = *B.getInsertionBlock();
  Loops.push_back({Times, Reverse, Graph.empty() ? nullptr : &Graph.back(),
                   Found.Slots.size(), Found.IndexUses.size()});
}

Object Elaborator::addVariable(Type Tensor, StringRef Kind, size_t Number,
                               const Object &Outside) {
  return traceSource(Value(B.make<nn::ReadOp>(Tensor, "loop$" + Kind.str())),
                     Kind,
                     {{"depth", static_cast<int64_t>(Loops.size())},
                      {"number", static_cast<int64_t>(Number)},
                      {"x", Outside}});
}

Object Elaborator::carry(const Object &Initial) {
  auto &Carried = Loops.back().Carried;
  Object Old =
      addVariable(Initial.tensor().getType(), "carry", Carried.size(), Initial);
  Carried.emplace_back(Old.tensor(), Initial.tensor());
  return Old;
}

Object Elaborator::take(const Object &Whole) {
  RankedTensorType All = nn::typeOf(Whole.tensor());
  Object Own =
      addVariable(All.clone(All.getShape().drop_front()), "slice", 0, Whole);
  Loops.back().Sliced.emplace_back(Own.tensor(), Whole.tensor());
  return Own;
}

Object Elaborator::getIndex() {
  return take(Value(B.iota(Loops.back().Times, B.getI64Type())));
}

Value Elaborator::countTurns() {
  Value Turns;
  for (OpenLoop &Each : Loops) {
    Type I64 = B.getI64Type();
    if (!Each.Index) {
      Value All = B.iota(Each.Times, I64);
      Each.Index =
          B.make<nn::ReadOp>(RankedTensorType::get({}, I64), "loop$index");
      Each.Sliced.emplace_back(Each.Index, All);
    }
    Turns =
        Turns ? B(Turns) * B.integer(Each.Times, I64) + Each.Index : Each.Index;
  }
  return Turns;
}

/// The conditions of the choices in \p Op: the masks that may exempt a check.
static SmallVector<Value> findConditions(Operation *Op) {
  if (auto Choice = dyn_cast<nn::SelectOp>(Op))
    return {Choice.getCondition(), nn::skipCopies(Choice.getCondition())};
  if (!isa<nn::LoopOp>(Op))
    return {};
  return llvm::filter_to_vector(ValueRange(Op->getResults()), [](Value V) {
    return nn::elementOf(V).isInteger(1);
  });
}

SmallVector<Value> Elaborator::endLoop(ValueRange Next, ValueRange Stacked) {
  OpenLoop Open = std::move(Loops.back());
  Loops.pop_back();
  nn::LoopBuilder Each(currentLocation(), Open.Times, Open.Reverse);
  IRMapping Inside;
  for (auto [Old, Initial] : Open.Carried)
    Inside.map(Old, Each.carry(Initial));
  for (auto [Own, Whole] : Open.Sliced)
    Inside.map(Own, Each.take(Whole));

  Block &Graph = *B.getInsertionBlock();
  auto IsInside = [&](Value V) { return Inside.contains(V); };
  SmallVector<Operation *> Moved;
  for (Operation &Op : llvm::make_range(
           Open.Before ? std::next(Open.Before->getIterator()) : Graph.begin(),
           Graph.end())) {
    if (llvm::any_of(Op.getOperands(), IsInside))
      Each.clone(Op, Inside);
    if (IsInside(Op.getResult(0)))
      Moved.push_back(&Op);
  }
  for (const Slot &New : llvm::drop_begin(Found.Slots, Open.Slots))
    if (IsInside(New.Initial))
      fail(New.Tensor->Where,
           "'{0}' is initialized before the first step, so it cannot depend on "
           "a loop's turn",
           New.Tensor->Path);

  auto Stack = [&](Value V) { Each.stack(Inside.lookupOrDefault(V)); };
  for (auto [Variable, New] : llvm::zip_equal(Open.Carried, Next))
    Each.setNext(Inside.lookup(Variable.first), Inside.lookupOrDefault(New));
  llvm::for_each(Stacked, Stack);
  auto Checked = llvm::make_filter_range(
      llvm::drop_begin(Found.IndexUses, Open.IndexUses),
      [&](const IndexUse &Use) { return IsInside(Use.Indices); });
  for (const IndexUse &Use : Checked)
    Stack(Use.Indices);
  for (Operation *Op : Moved)
    llvm::for_each(findConditions(Op), Stack);
  Each.finish(B);

  SmallVector<Value> Results;
  for (Value Old : llvm::make_first_range(Open.Carried))
    Results.push_back(Each.getLast(Inside.lookup(Old)));
  for (Value V : Stacked)
    Results.push_back(Each.getStacked(Inside.lookupOrDefault(V)));
  for (IndexUse &Use : Checked)
    Use.Indices = Each.getStacked(Inside.lookup(Use.Indices));
  for (Operation *Op : llvm::reverse(Moved)) {
    Batch.forget(Op);
    Op->erase();
  }
  return Results;
}

} // namespace ingot::frontend
