/// \file
/// Kernels that store their own result: where their data says, or as a sum
/// grows.

#include "compiler/codegen/Skeletons.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// Every group scans all indices, so there are only enough to fill the device.
/// One with wide groups also runs many at once.
static int64_t getMostGroups(Geometry Shape) {
  return std::max<int64_t>(16, 2 * Shape.Lanes);
}

static void walkRow(KernelBody &Kernel, int64_t Columns,
                    function_ref<void(const Index &)> Visit) {
  Kernel.walkPart(Columns, Kernel.Shape.Width, Columns, Kernel.C.index(0),
                  Visit);
}

/// A group owns some rows of \p Table. It fills them by \p Start, and takes
/// their \p Updates in order, so it needs no atomics and repeats bit for bit.
static Grid scatter(KernelBody &Kernel, Value Table, Value Updates, bool Adds,
                    function_ref<Reg(const Index &)> Start,
                    function_ref<Reg(const Index &)> FindRow) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  IndexTable &Indices = Elements.indices();
  int64_t Rows = shapeOf(Table).front(), Columns = countOf(Table) / Rows;
  int64_t Count = countOf(Updates) / Columns;
  int64_t RowsPerGroup =
      llvm::divideCeilSigned(Rows, getMostGroups(Kernel.Shape));
  int64_t Groups = llvm::divideCeilSigned(Rows, RowsPerGroup);
  Kernel.fitLanesTo(Columns, Kernel.Shape.Width);

  Reg First = Kernel.Group * RowsPerGroup,
      End = minimum(First + RowsPerGroup, Rows);
  C.loop(First, End, 1, [&](Reg Row) {
    walkRow(Kernel, Columns, [&](const Index &Column) {
      Index At = Indices.variable(Row, Rows) * Columns + Column;
      Elements.store(Table, At, Start(At));
    });
  });
  C.loop(C.index(0), Count, 1, [&](Reg Counter) {
    Index Update = Indices.variable(Counter, Count);
    Reg Row = FindRow(Update);
    C.when(compare(Row, Predicate::Ge, First) &
               compare(Row, Predicate::Lt, End),
           [&] {
             walkRow(Kernel, Columns, [&](const Index &Column) {
               Index At = Indices.variable(Row, Rows) * Columns + Column;
               Reg New = Elements.emit(Updates, Update * Columns + Column);
               Elements.store(Table, At,
                              Adds ? Elements.reload(Table, At) + New : New);
             });
           });
  });
  return {Groups, Count + (Rows + Count) * Columns / Groups};
}

static Grid emit(KernelBody &Kernel, ScatterAddOp Op) {
  return scatter(
      Kernel, Op, Op.getUpdates(), /*Adds=*/true,
      [&](const Index &) {
        return Kernel.C.identity(Reduction::Sum, elementOf(Op));
      },
      [&](const Index &At) {
        return Kernel.Elements.emitClamped(Op.getIndices(), At,
                                           shapeOf(Op).front());
      });
}

/// In place, a group takes one update.
static Grid emit(KernelBody &Kernel, PutRowsOp Op) {
  Emitter &Elements = Kernel.Elements;
  auto FindRow = [&](const Index &At) {
    return resize(Elements.emit(Op.getIndices(), At), Kernel.C.getI64Type());
  };
  if (!Kernel.Routine.getOverwritten(0))
    return scatter(
        Kernel, Op, Op.getUpdates(), /*Adds=*/false,
        [&](const Index &At) { return Elements.emit(Op.getTable(), At); },
        FindRow);

  int64_t Rows = shapeOf(Op).front(), Count = countOf(Op.getIndices());
  int64_t Columns = countOf(Op.getResult()) / Rows;
  Kernel.fitLanesTo(Columns, Kernel.Shape.Width);
  Index Update = Elements.indices().variable(Kernel.Group, Count);
  Reg Row = FindRow(Update);
  Kernel.C.when(
      compare(Row, Predicate::Ge, 0) & compare(Row, Predicate::Lt, Rows), [&] {
        walkRow(Kernel, Columns, [&](const Index &Column) {
          Elements.store(
              Op, Elements.indices().variable(Row, Rows) * Columns + Column,
              Elements.emit(Op.getUpdates(), Update * Columns + Column));
        });
      });
  return {Count, Columns};
}

/// Each lane walks down a strip of columns that is one vector wide.
static Grid emit(KernelBody &Kernel, CumsumOp Op) {
  Code &C = Kernel.C;
  Emitter &Elements = Kernel.Elements;
  IndexTable &Indices = Elements.indices();
  auto [Outer, Rows, Columns] = Op.getSpace();
  int64_t Width = Kernel.Shape.ColumnWidth;
  int64_t Strips = KernelBody::countParts(Columns, Width, 1);
  int64_t Groups = Kernel.spread(Outer * Strips, [&](KernelBody &Alone) {
    Index Matrix = Indices.variable(Alone.Group / Strips, Outer);
    Alone.walkPart(
        Columns, Width, 1, Alone.Group % Strips, [&](const Index &Column) {
          Reg Zeros = widen(C.identity(Reduction::Sum, elementOf(Op)),
                            Indices.widthOf(Column));
          C.loop(C.index(0), Rows, 1, {Zeros},
                 [&](Reg Row, const Regs &Before) {
                   Index At =
                       (Matrix * Rows + Indices.variable(Row, Rows)) * Columns +
                       Column;
                   Reg Sum = Before.front() + Elements.emit(Op.getInput(), At);
                   Elements.store(Op, At, Sum);
                   return Regs{Sum};
                 });
        });
  });
  return {Groups, Rows * Columns / Strips * Kernel.Shape.Lanes};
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
  return llvm::TypeSwitch<Operation *, Grid>(
             *Kernel.Routine.getOps<Anchor>().begin())
      .Case<ScatterAddOp, PutRowsOp, CumsumOp, DistributeOp>(
          [&](auto Op) { return emit(Kernel, Op); });
}

} // namespace ingot
