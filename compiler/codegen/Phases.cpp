#include "compiler/codegen/Phases.h"

#include "compiler/codegen/Arithmetic.h"

#include <cfloat>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

Regs Reducer::start(Code &C, int64_t Width) const {
  // An expsum finds the greatest of each vector anyway, which saves registers.
  bool HasGreatest = llvm::any_of(
      Ops, [](ReduceOp Op) { return Op.getKind() == Reduction::ExpSum; });
  Regs State;
  for (ReduceOp Op : Ops) {
    // The greatest is finite, so that minus infinity has a power.
    if (Op.getKind() == Reduction::ExpSum)
      State.append({C.real(0), C.real(-FLT_MAX)});
    else
      State.push_back(
          widen(C.identity(Op.getKind(), elementOf(Op)),
                HasGreatest && Op.getKind() == Reduction::Max ? 1 : Width));
  }
  return State;
}

/// The approximation errs in proportion to the exponent, and so only on terms
/// that are too small to matter.
static Reg powerBelow(Reg X, Reg Greatest) {
  return approximateExponential(X - Greatest);
}

Regs Reducer::add(Emitter &Elements, const Index &At, Regs State) const {
  Reg *Next = State.begin();
  for (ReduceOp Op : Ops) {
    Reg &Total = *Next++;
    Reg Terms = Elements.emitWide(Op.getInput(), At);
    if (Op.getKind() != Reduction::ExpSum) {
      if (Total.width() == 1)
        Terms = combineElements(Op.getKind(), Terms);
      Total = combine(Op.getKind(), Terms, Total);
      continue;
    }
    Reg &Greatest = *Next++, Old = Greatest;
    Greatest =
        combine(Reduction::Max, combineElements(Reduction::Max, Terms), Old);
    Total = Total * powerBelow(Old, Greatest) +
            combineElements(Reduction::Sum, powerBelow(Terms, Greatest));
  }
  return State;
}

Regs Reducer::narrow(Regs State) const {
  Reg *Next = State.begin();
  for (ReduceOp Op : Ops) {
    *Next = combineElements(Op.getKind(), *Next);
    Next += Op.getKind() == Reduction::ExpSum ? 2 : 1;
  }
  return State;
}

void Reducer::finish(Emitter &Elements, const Regs &State,
                     function_ref<Reg(Reduction, Reg)> Across) const {
  const Reg *Next = State.begin();
  for (ReduceOp Op : Ops) {
    Reg Total = *Next++;
    if (Op.getKind() == Reduction::ExpSum) {
      Reg Own = *Next++;
      if (Across)
        Total = Across(Reduction::Sum,
                       Total * powerBelow(Own, Across(Reduction::Max, Own)));
    } else if (Across) {
      Total = Across(Op.getKind(), Total);
    }
    Elements.bind(Op, Total);
  }
}

Phases::Phases(RoutineOp Routine) {
  auto PhaseOf = [&](Value V) -> Phase & {
    All.resize(std::max(All.size(), ReadyAt[V] + 1));
    return All[ReadyAt[V]];
  };
  for (Operation &Op : Routine.getBody()->without_terminator()) {
    size_t Ready = 0;
    for (Value Operand : Op.getOperands())
      Ready = std::max(Ready, ReadyAt[Operand]);
    auto Reduce = dyn_cast<ReduceOp>(Op);
    if (Reduce && Reduce.getSkeleton() != Routine.getSkeleton()) {
      Down.Ops.push_back(Reduce);
    } else if (Reduce) {
      PhaseOf(Reduce.getInput()).Totals.Ops.push_back(Reduce);
      Space = Reduce.getSpace().value_or(Space);
      ++Ready;
    }
    ReadyAt[Op.getResult(0)] = Ready;
  }
  SmallVector<Value> Overwriting;
  for (auto [Number, Result] : llvm::enumerate(Routine.getYielded())) {
    if (llvm::is_contained(Down.Ops, Result.getDefiningOp()))
      continue;
    if (countOf(Result) == Space.Outer * Space.Inner) {
      Reduced.push_back(Result);
      continue;
    }
    Phase &Earliest = PhaseOf(Result);
    (Routine.getOverwritten(Number) ? Overwriting : Earliest.Stored)
        .push_back(Result);
  }
  All.back().Stored.append(Overwriting);
}

} // namespace ingot
