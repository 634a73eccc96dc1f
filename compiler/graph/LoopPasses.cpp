/// \file
/// The passes that shape loops.

#include "compiler/graph/LoopMotion.h"
#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_PLANLOOPSPASS
#define GEN_PASS_DEF_TRIMLOOPSPASS
#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "compiler/graph/Passes.h.inc"

/// About the root of \p Times, and a divisor of it if one is near.
static int64_t chooseSegment(int64_t Times) {
  auto Root = static_cast<int64_t>(std::sqrt(Times));
  for (int64_t Length = Root; 2 * Length > Root; --Length)
    if (Times % Length == 0)
      return Length;
  return Root;
}

/// \p Loop for \p Times turns, on other operands.
static ResultRange runSome(nn::Builder &B, LoopOp Loop, int64_t Times,
                           ValueRange Carried, ValueRange Sliced) {
  auto Some = cast<LoopOp>(B.clone(*Loop));
  Some.setTimes(Times);
  Some.getCarriedMutable().assign(Carried);
  Some.getSlicedMutable().assign(Sliced);
  for (Value All : Some.getResults().drop_front(Carried.size()))
    All.setType(
        typeOf(All).clone(prependAxis(Times, shapeOf(All).drop_front())));
  return Some.getResults();
}

/// The first \p Count segments of \p Length turns, as a lean loop of loops.
static SmallVector<Value> runSegments(nn::Builder &B, LoopOp Loop,
                                      int64_t Count, int64_t Length,
                                      ValueRange Initials) {
  LoopBuilder Each(Loop.getLoc(), Count, Loop.getReverse(), /*Lean=*/true);
  auto Carried = llvm::map_to_vector(
      Initials, [&](Value Initial) -> Value { return Each.carry(Initial); });
  auto Sliced = llvm::map_to_vector(Loop.getSliced(), [&](Value All) -> Value {
    Shape Sizes = prependAxis(Count, shapeOf(All));
    Sizes[1] = Length;
    return Each.take(B.reshape(B.slice(All, 0, 0, Count * Length), Sizes));
  });
  ResultRange Inner = runSome(Each, Loop, Length, Carried, Sliced);
  for (auto [Old, Next] : llvm::zip(Carried, Inner))
    Each.setNext(Old, Next);
  for (Value Stacked : Inner.drop_front(Carried.size()))
    Each.stack(Stacked);
  SmallVector<Value> Results(Each.finish(B).getResults());
  for (Value &All : llvm::drop_begin(Results, Carried.size()))
    All =
        B.reshape(All, prependAxis(Count * Length, shapeOf(All).drop_front(2)));
  return Results;
}

/// The turns that fill no segment have the last places, in a loop of their own.
static void nest(LoopOp Loop, int64_t Length) {
  nn::Builder B(Loop.getLoc(), Loop.getOperation());
  int64_t Count = Loop.getTimes() / Length, Rest = Loop.getTimes() % Length;
  SmallVector<Value> Carried(Loop.getCarried()), Main, Tail;
  auto RunTail = [&] {
    auto Sliced =
        llvm::map_to_vector(Loop.getSliced(), [&](Value All) -> Value {
          return B.slice(All, 0, Count * Length, Rest);
        });
    Tail = runSome(B, Loop, Rest, Carried, Sliced);
    std::copy_n(Tail.begin(), Carried.size(), Carried.begin());
  };
  if (Rest != 0 && Loop.getReverse())
    RunTail();
  Main = runSegments(B, Loop, Count, Length, Carried);
  std::copy_n(Main.begin(), Carried.size(), Carried.begin());
  if (Rest != 0 && !Loop.getReverse())
    RunTail();
  for (auto [Number, Result] : llvm::enumerate(Main))
    if (Number < Carried.size())
      Result = Carried[Number];
    else if (Rest != 0)
      Result = B.concat({Result, Tail[Number]}, 0);
  Loop->replaceAllUsesWith(Main);
  Loop.erase();
}

static void checkpoint(ModuleOp Module, const Remarks &Remark) {
  constexpr int64_t FewestTurns = 9;
  Module.walk([&](LoopOp Loop) {
    if (Loop.getLean() || Loop.getTimes() < FewestTurns)
      return;
    int64_t Length = chooseSegment(Loop.getTimes());
    if (isInStep(Loop))
      Remark.decided(
          Loop.getLoc(),
          "this loop of {0} turns keeps its carry every {1}, and the "
          "backward pass runs those turns again",
          Loop.getTimes(), Length);
    nest(Loop, Length);
  });
}

namespace {
struct PlanLoops : impl::PlanLoopsPassBase<PlanLoops> {
  void runOnOperation() override {
    constexpr Remarks Remark("plan-loops");
    if (auto Settings = exec::SettingsOp::of(getOperation());
        Settings && Settings.getRecompute() == Recompute::Full)
      checkpoint(getOperation(), Remark);
    if (int64_t Moved = moveOutOfLoops(getOperation(), Motion::Turns))
      Remark.decided(getOperation(), "{0} outside a loop, once for all turns",
                     formatNoun(Moved, "op runs", "ops run"));
  }
};

struct TrimLoops : impl::TrimLoopsPassBase<TrimLoops> {
  void runOnOperation() override {
    if (int64_t Moved = moveOutOfLoops(getOperation(), Motion::Turns))
      Remarks("trim-loops")
          .decided(
              getOperation(),
              "in the backward pass, {0} outside a loop, once for all turns",
              formatNoun(Moved, "op runs", "ops run"));
  }
};

struct HoistInvariants : impl::HoistInvariantsPassBase<HoistInvariants> {
  void runOnOperation() override {
    Remarks("hoist-invariants")
        .count(getOperation(), "kernels",
               moveOutOfLoops(getOperation(), Motion::Invariants));
  }
};
} // namespace

} // namespace ingot
