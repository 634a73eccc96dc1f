/// \file
/// `scan` and `repeat`.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

using Change = function_ref<Object(const Object &)>;

/// \p Tree, which may be lists within lists, with what \p Each makes of all
/// else in it but `none`.
static Object mapLeaves(Environment &E, const Argument &Tree, Change Each) {
  if (!Tree.Value.list())
    return Tree.isNone() ? Object() : Each(Tree.Value);
  std::vector<Object> Items;
  for (const Object &Item : Tree.asList())
    Items.push_back(mapLeaves(E, Tree.with(Item), Each));
  return E.makeList(std::move(Items), Tree.Where);
}

/// The same, once each of those is a tensor.
static Object mapTensors(Environment &E, const Argument &Tree, Change Each) {
  return mapLeaves(E, Tree, [&](const Object &Leaf) {
    Object Tensor = toTensor(E, Tree.with(Leaf));
    Tensor.From = Leaf.From;
    return Each(Tensor);
  });
}

/// Lists the tensors of \p Next, in the types of their fellows in \p Old.
static void matchCarry(Environment &E, const Object &Old, const Argument &Next,
                       SmallVectorImpl<Value> &Found) {
  if (Old.list() && Next.Value.list() &&
      Old.list()->Items.size() == Next.asList().size()) {
    for (auto [Own, New] : llvm::zip(Old.list()->Items, Next.asList()))
      matchCarry(E, Own, Next.with(New), Found);
    return;
  }
  if (Old.isNone() && Next.isNone())
    return;
  Value Before = Old.tensor();
  Value After = Before && (Next.Value.tensor() || Next.Value.isNumber())
                    ? toTensor(E, Next)
                    : Value();
  if (!After || shapeOf(After) != shapeOf(Before) ||
      (elementOf(Before).isInteger() && !elementOf(After).isInteger()))
    fail(Next.Where,
         "a turn takes {0} in its carry, but returns {1} for it; give 'start' "
         "the shapes and types that a turn returns",
         describe(Old), describe(Next.Value));
  Found.push_back(E.builder().convert(After, elementOf(Before)));
}

/// Runs the function on the carry and \p Each, in a loop that has begun. Gives
/// the last carry and, if it \p Stacks, the function's second results.
static std::pair<Object, Object> runLoop(BuiltinCall &C, const Argument &Each,
                                         bool Stacks) {
  Argument Old = C[1].with(
      mapTensors(C.E, C[1], [&](const Object &V) { return C.E.carry(V); }));
  SmallVector<Argument> Passed{Old, Each};
  llvm::append_range(Passed, C.Rest);
  Argument Result = C.E.call(C[0], Passed), Next = Result, Output;
  if (Stacks) {
    if (!Result.Value.list() || Result.asList().size() != 2)
      fail(Result.Where,
           "the function of a 'scan' must return the carry and a result, but "
           "returns {0}",
           describe(Result.Value));
    Next = Result.with(Result.asList()[0]);
    Output = Result.with(Result.asList()[1]);
  }
  C.Traced.emplace_back("turn", Result.Value);

  SmallVector<Value> Carried, Stacked;
  matchCarry(C.E, Old.Value, Next, Carried);
  Output.Value = mapTensors(C.E, Output, [&](const Object &V) {
    Stacked.push_back(V.tensor());
    return V;
  });
  SmallVector<Value> Results = C.E.endLoop(Carried, Stacked);
  const Value *Taken = Results.begin();
  Object Last = mapLeaves(C.E, Old, [&](const Object &) { return *Taken++; });
  return {Last, mapLeaves(C.E, Output, [&](const Object &) {
            Value All = *Taken++;
            checkShape(shapeOf(All), C.Where);
            return moveAxis(C.B, All, 0, std::min<int64_t>(rankOf(All) - 1, 1));
          })};
}

static Object scan(BuiltinCall &C) {
  int64_t Times = 0;
  Object ByTurn = mapTensors(C.E, C[2], [&](const Object &V) {
    Value All = V.tensor();
    if (rankOf(All) < 2 || (Times != 0 && shapeOf(All)[1] != Times))
      fail(C[2].Where,
           "'scan' goes along axis 1 of 'xs', so its tensors must be [batch, "
           "{0}, ...], but one is {1}",
           Times == 0 ? "time" : std::to_string(Times), printShape(All));
    Times = shapeOf(All)[1];
    Object Moved = moveAxis(C.B, All, 1, 0);
    Moved.From = V.From;
    return Moved;
  });
  if (Times == 0)
    C[2].failExpected("a tensor or a list of tensors");
  C.E.beginLoop(Times, C[3].asBool(), C.Where);
  Object Each = mapTensors(C.E, C[2].with(ByTurn),
                           [&](const Object &V) { return C.E.take(V); });
  auto [Last, All] = runLoop(C, C[2].with(Each), /*Stacks=*/true);
  return C.E.makeList({Last, All}, C.Where);
}

static Object repeat(BuiltinCall &C) {
  int64_t Times = C[2].asIntegerIn(0, limits::Turns);
  if (Times == 0)
    return C[1].Value;
  C.E.beginLoop(Times, /*Reverse=*/false, C.Where);
  return runLoop(C, {C.E.getIndex(), C[2].Where}, /*Stacks=*/false).first;
}

std::vector<Builtin> getLoopBuiltins() {
  std::vector<Builtin> Both = {
      /// (f, start, xs, reverse = false): Calls `f(carry, x)`, which returns
      /// `carry, y`, for each `x` along axis 1 of `xs`. Gives the last carry,
      /// and each `y` stacked on axis 1. Further arguments after `xs` go on to
      /// `f`. See [Loops](../language.md#loops).
      {"scan", {"f", "start", "xs", "reverse"}, 3, scan, {{"reverse", false}}},
      /// (f, start, n): The carry after `n` calls of `f(carry, i)`, where `i`
      /// is an `i64` scalar tensor from 0. Further arguments go on to `f`.
      {"repeat", {"f", "start", "n"}, 3, repeat},
  };
  for (Builtin &Each : Both)
    Each.TakesRest = true;
  return Both;
}

} // namespace ingot::frontend
