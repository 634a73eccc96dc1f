/// \file
/// Kernels that store where their data says.

#include "compiler/codegen/Skeletons.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// Every group scans all indices, so there are only enough to fill the device.
/// One with wide groups also runs many at once.
static int64_t getMostGroups(Geometry Shape) {
  return std::max<int64_t>(16, 2 * Shape.Lanes);
}

/// A group owns some rows of the table, and adds their updates in index order,
/// so it needs no atomics and repeats bit for bit.
static Grid emit(KernelBody &Kernel, ScatterAddOp Op) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  IndexTable &Indices = Elements.indices();
  int64_t Rows = shapeOf(Op).front(), Columns = countOf(Op.getResult()) / Rows;
  int64_t Updates = countOf(Op.getIndices());
  int64_t RowsPerGroup =
      llvm::divideCeilSigned(Rows, getMostGroups(Kernel.Shape));
  int64_t Groups = llvm::divideCeilSigned(Rows, RowsPerGroup);
  Kernel.fitLanesTo(Columns, Kernel.Shape.Width);
  auto WalkRow = [&](function_ref<void(const Index &)> Visit) {
    Kernel.walkPart(Columns, Kernel.Shape.Width, Columns, C.index(0), Visit);
  };

  Reg First = Kernel.Group * RowsPerGroup,
      End = minimum(First + RowsPerGroup, Rows);
  C.loop(First, End, 1, [&](Reg Row) {
    WalkRow([&](const Index &Column) {
      Elements.store(Op, Indices.variable(Row, Rows) * Columns + Column,
                     C.real(0));
    });
  });
  C.loop(C.index(0), Updates, 1, [&](Reg Counter) {
    Index Update = Indices.variable(Counter, Updates);
    Reg Row = Elements.emitClamped(Op.getIndices(), Update, Rows);
    C.when(compare(Row, Predicate::Ge, First) &
               compare(Row, Predicate::Lt, End),
           [&] {
             WalkRow([&](const Index &Column) {
               Index At = Indices.variable(Row, Rows) * Columns + Column;
               Reg Added =
                   Elements.emit(Op.getUpdates(), Update * Columns + Column);
               Elements.store(Op, At, Elements.reload(Op, At) + Added);
             });
           });
  });
  return {Groups, Updates + (Rows + Updates) * Columns / Groups};
}

static Grid emit(KernelBody &Kernel, DistributeOp Op) {
  Emitter &Elements = Kernel.Elements;
  int64_t Count = countOf(Op.getResult());
  int64_t Groups = Kernel.spread(Count, [&](KernelBody &Alone) {
    Index From = Elements.indices().variable(Alone.Group, Count);
    Reg Place = Elements.emitClamped(Op.getPlaces(), From, Count);
    Elements.store(Op, Elements.indices().variable(Place, Count),
                   Elements.emit(Op.getInput(), From));
  });
  return {Groups, Kernel.Shape.Lanes};
}

Grid emitScatter(KernelBody &Kernel) {
  Operation *Op = *Kernel.Routine.getOps<Anchor>().begin();
  auto Sums = dyn_cast<ScatterAddOp>(Op);
  return Sums ? emit(Kernel, Sums) : emit(Kernel, cast<DistributeOp>(Op));
}

} // namespace ingot
