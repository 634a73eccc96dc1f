/// \file
/// Kernels that reduce along rows or down columns.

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

/// A group is one row, which it walks once for each phase.
Grid emitRows(KernelBody &Kernel) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  Phases Plan(Kernel.Routine);
  int64_t Columns = Plan.Space.Reduced, Width = Kernel.Shape.Width;
  Kernel.fitLanesTo(Columns, Width);
  Index Row = Elements.indices().variable(Kernel.Group, Plan.Space.Outer);

  for (Phase &Walk : Plan.All) {
    auto Visit = [&](const Index &Column, const Regs &Totals) {
      return Walk.visit(Elements, Row * Columns + Column, Totals);
    };
    Regs Totals =
        Kernel.walkVectors(Columns, Width, C.index(0), C.index(Columns / Width),
                           Walk.start(C, Columns < Width ? 1 : Width), Visit);
    for (auto [Op, Total] : llvm::zip(Walk.Reductions, Totals))
      Total = combineElements(Op.getKind(), Total);
    Totals = Kernel.walkTail(Columns, Width, C.constant(C.getBoolAttr(true)),
                             Totals, Visit);
    for (auto [Op, Total] : llvm::zip(Walk.Reductions, Totals))
      Elements.bind(Op, C.make<kernel::ReduceLanesOp>(Op.getKind(), Total));
    // Each lane reads back only what it stored itself.
    for (Value Result : Walk.Stored)
      Elements.markStored(Result);
  }
  C.when(Kernel.isFirstLane(),
         [&] { Elements.computeAndStore(Plan.Reduced, Row); });
  return {Plan.Space.Outer, Columns * std::ssize(Plan.All)};
}

/// A group is a strip of columns, and each lane walks down one vector of it.
Grid emitColumns(KernelBody &Kernel) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  IndexTable &Indices = Elements.indices();
  Phases Plan(Kernel.Routine);
  assert(Plan.All.size() == 1 && "nothing in a column kernel reads a total");
  Phase &Walk = Plan.All.front();
  auto [Outer, Rows, Columns] = Plan.Space;
  Kernel.fitLanesTo(Columns, Kernel.Shape.ColumnWidth);
  int64_t Width = Kernel.Shape.ColumnWidth, Lanes = Kernel.Shape.Lanes;
  int64_t Strips = KernelBody::countParts(Columns, Width, Lanes);
  Index Matrix = Indices.variable(Kernel.Group / Strips, Outer);

  Kernel.walkPart(
      Columns, Width, Lanes, Kernel.Group % Strips, [&](const Index &Column) {
        Regs Totals = C.loop(
            C.index(0), Rows, 1, Walk.start(C, Indices.widthOf(Column)),
            [&](Reg Counter, const Regs &Carried) {
              Index Row = Matrix * Rows + Indices.variable(Counter, Rows);
              return Walk.visit(Elements, Row * Columns + Column, Carried);
            });
        for (auto [Op, Total] : llvm::zip(Walk.Reductions, Totals))
          Elements.store(Op, Matrix * Columns + Column, Total);
      });
  return {Outer * Strips, Rows * Columns / Strips};
}

} // namespace ingot
