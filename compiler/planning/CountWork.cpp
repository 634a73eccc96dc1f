/// \file
/// Copies the work of each routine to the launches that run it, and shares it
/// among their lines.

#include "compiler/analysis/Launches.h"
#include "compiler/analysis/Work.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_COUNTWORKPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("count-work");

/// A line with less of a kernel's cost is not worth a row of the profile.
static constexpr double LeastShare = 0.02;

namespace {
struct CountWork : impl::CountWorkPassBase<CountWork> {
  using Base::Base;

  /// Each op's arithmetic goes to its own line, and the traffic to the line
  /// that the kernel is known by. The costliest comes first.
  SmallVector<Share> divide(exec::LaunchOp Launch, const Work &Whole) {
    Phase Own = phaseOf(Launch.getLoc());
    llvm::MapVector<std::tuple<StringRef, Attribute, unsigned, unsigned>, Share>
        Lines;
    auto Find = [&](Location Loc) -> Share & {
      // The backward pass pays for what it computes again.
      Phase When = phaseOf(Loc);
      if (When == Phase::Forward && Own == Phase::Backward)
        When = Own;
      FileLineColLoc Place = placeOf(Loc);
      std::tuple Key(layerOf(Loc),
                     Attribute(Place ? Place.getFilename() : nullptr),
                     Place ? Place.getLine() : 0, static_cast<unsigned>(When));
      if (!Lines.contains(Key))
        Lines.insert({Key, {inPhase(withoutOps(Loc), When)}});
      return Lines.find(Key)->second;
    };
    Find(Launch.getLoc()).Cost = Whole.Bytes;
    RoutineOp Routine = Whole.Routine;
    for (auto [Op, Loc] :
         llvm::zip(*Routine.getBody(), locateOps(Launch, Routine))) {
      Work Part = countWork(Op);
      Share &Line = Find(Loc);
      Line.Cost += Part.Flops * FlopCost + Part.Instructions * InstructionCost;
      Line.Flops += Part.Flops;
    }

    auto Shares = llvm::to_vector(llvm::make_second_range(Lines));
    sortByCost(Shares);
    double Least = LeastShare * Shares.front().Cost;
    while (Shares.back().Cost < Least && Shares.back().Flops == 0) {
      Share Small = Shares.pop_back_val();
      Shares.front().Cost += Small.Cost;
    }
    return Shares;
  }

  void runOnOperation() override {
    WorkTable Routines = countWork(getOperation());
    mlir::Builder B(&getContext());
    auto Count = [&](double Value) {
      return B.getI64IntegerAttr(static_cast<int64_t>(std::min(Value, 0x1p62)));
    };
    int64_t Shared = 0;
    for (auto List : getOperation().getOps<exec::CommandsOp>()) {
      if (!trains(List.getKind()))
        continue;
      for (exec::LaunchOp Launch : listLaunches(List)) {
        const Work &Done = Routines.at(Launch.getKernel());
        Launch->setDiscardableAttr(exec::FlopsAttribute, Count(Done.Flops));
        Launch->setDiscardableAttr(exec::BytesAttribute, Count(Done.Bytes));
        SmallVector<Share> Shares = divide(Launch, Done);
        Shared += Shares.size() > 1;
        Launch->setLoc(withShares(Launch.getLoc(), Shares));
      }
    }
    Remark.count(getOperation(), "launches-of-several-lines", Shared);
  }
};
} // namespace

} // namespace ingot
