/// \file
/// Kernels that reduce along rows or down columns.

#include "compiler/analysis/Rows.h"
#include "compiler/codegen/Skeletons.h"
#include "dialects/kernel/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

namespace {
/// One walk over the elements: what it reduces, and what it stores on the way.
struct Phase {
  SmallVector<ReduceOp> Reductions;
  SmallVector<Value> Stored;

  Regs start(Code &C, int64_t Width) const {
    Regs Totals;
    for (ReduceOp Op : Reductions)
      Totals.push_back(widen(C.identity(Op.getKind(), elementOf(Op)), Width));
    return Totals;
  }

  /// Adds the elements at \p At to \p Totals, which are as wide or scalars.
  Regs visit(Emitter &Elements, const Index &At, Regs Totals) const {
    for (auto [Number, Total] : llvm::enumerate(Totals)) {
      ReduceOp Op = Reductions[Number];
      Reg Next = Elements.emitWide(Op.getInput(), At);
      if (Total.width() == 1)
        Next = combineElements(Op.getKind(), Next);
      Total = combine(Op.getKind(), Next, Total);
    }
    Elements.computeAndStore(Stored, At);
    return Totals;
  }
};

/// A value belongs to the first phase after all the reductions that it needs.
struct Phases {
  explicit Phases(RoutineOp Routine) {
    DenseMap<Value, size_t> ReadyAt;
    auto PhaseOf = [&](Value V) -> Phase & {
      All.resize(std::max(All.size(), ReadyAt[V] + 1));
      return All[ReadyAt[V]];
    };
    for (Operation &Op : Routine.getBody()->without_terminator()) {
      size_t Ready = 0;
      for (Value Operand : Op.getOperands())
        Ready = std::max(Ready, ReadyAt[Operand]);
      if (auto Reduce = dyn_cast<ReduceOp>(Op)) {
        PhaseOf(Reduce.getInput()).Reductions.push_back(Reduce);
        Space = Reduce.getSpace().value_or(Space);
        ++Ready;
      }
      ReadyAt[Op.getResult(0)] = Ready;
    }
    for (Value Result : Routine.getYielded())
      (countOf(Result) == Space.Outer * Space.Inner ? Reduced
                                                    : PhaseOf(Result).Stored)
          .push_back(Result);
  }

  ReductionSpace Space;
  SmallVector<Phase> All;
  /// The results with one element for each reduction.
  SmallVector<Value> Reduced;
};
} // namespace

/// Walks the group's row once for each phase.
static void walkRow(KernelBody &Kernel, const Phases &Plan) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  int64_t Columns = Plan.Space.Reduced, Width = Kernel.Shape.Width;
  Index Row = Elements.indices().variable(Kernel.Group, Plan.Space.Outer);

  for (const Phase &Walk : Plan.All) {
    auto Visit = [&](const Index &Column, const Regs &Totals) {
      return Walk.visit(Elements, Row * Columns + Column, Totals);
    };
    Regs Totals = Kernel.walkWhole(
        Columns, Width, Walk.start(C, Columns < Width ? 1 : Width), Visit);
    for (auto [Op, Total] : llvm::zip(Walk.Reductions, Totals))
      Total = combineElements(ReduceOp(Op).getKind(), Total);
    Totals = Kernel.walkTail(Columns, Width, C.constant(C.getBoolAttr(true)),
                             Totals, Visit);
    for (auto [Number, Total] : llvm::enumerate(Totals)) {
      ReduceOp Op = Walk.Reductions[Number];
      Elements.bind(Op, Kernel.IsSpread ? Total
                                        : C.make<kernel::ReduceLanesOp>(
                                              Op.getKind(), Total));
    }
    // Each lane reads back only what it stored itself.
    for (Value Result : Walk.Stored)
      Elements.markStored(Result);
  }
  C.when(Kernel.isFirstLane(),
         [&] { Elements.computeAndStore(Plan.Reduced, Row); });
}

/// A group is one row, unless rows are so short that each lane takes one. The
/// order of a row's sums depends on its space alone, so a reduction that is
/// recomputed in another kernel has the same bits.
Grid emitRows(KernelBody &Kernel) {
  // Where rows abound, a lane has several loads in flight and few to wait for.
  constexpr int64_t LongestForOneLane = 64, VectorsPerLane = 8;
  Phases Plan(Kernel.Routine);
  int64_t Rows = Plan.Space.Outer, Columns = Plan.Space.Reduced;
  int64_t Visits = Columns * std::ssize(Plan.All);
  bool Abound = hasManyShortRows(Plan.Space);
  if (Abound && Columns <= LongestForOneLane) {
    int64_t Groups =
        Kernel.spread(Rows, [&](KernelBody &Alone) { walkRow(Alone, Plan); });
    return {Groups, Visits * Kernel.Shape.Lanes};
  }

  Kernel.fitLanesTo(Columns,
                    Kernel.Shape.Width * (Abound ? VectorsPerLane : 1));
  walkRow(Kernel, Plan);
  return {Rows, Visits};
}

/// Each lane walks down a strip of columns that is one vector wide. Neighbours
/// take neighbouring strips, across the ends of matrices.
Grid emitColumns(KernelBody &Kernel) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  IndexTable &Indices = Elements.indices();
  Phases Plan(Kernel.Routine);
  assert(Plan.All.size() == 1 && "no walk down columns reads a total");
  Phase &Walk = Plan.All.front();
  auto [Outer, Rows, Columns] = Plan.Space;
  int64_t Width = Kernel.Shape.ColumnWidth;
  int64_t Strips = KernelBody::countParts(Columns, Width, 1);

  int64_t Groups = Kernel.spread(Outer * Strips, [&](KernelBody &Alone) {
    Index Matrix = Indices.variable(Alone.Group / Strips, Outer);
    Alone.walkPart(
        Columns, Width, 1, Alone.Group % Strips, [&](const Index &Column) {
          Regs Totals = C.loop(
              C.index(0), Rows, 1, Walk.start(C, Indices.widthOf(Column)),
              [&](Reg Counter, const Regs &Carried) {
                Index Row = Matrix * Rows + Indices.variable(Counter, Rows);
                return Walk.visit(Elements, Row * Columns + Column, Carried);
              });
          for (auto [Op, Total] : llvm::zip(Walk.Reductions, Totals))
            Elements.bind(Op, Total);
          Elements.computeAndStore(Plan.Reduced, Matrix * Columns + Column);
        });
  });
  return {Groups, Rows * Columns / Strips * Kernel.Shape.Lanes};
}

} // namespace ingot
