/// \file
/// Kernels that reduce down columns.

#include "compiler/codegen/Phases.h"
#include "compiler/codegen/Skeletons.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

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
  if (Kernel.takesDoubleVectors(Outer * Rows * Columns, Columns))
    Width *= 2;
  int64_t Strips = KernelBody::countParts(Columns, Width, 1);

  int64_t Groups = Kernel.spread(Outer * Strips, [&](KernelBody &Alone) {
    Index Matrix = Indices.variable(Alone.Group / Strips, Outer);
    Alone.walkPart(
        Columns, Width, 1, Alone.Group % Strips, [&](const Index &Column) {
          Regs State =
              C.loop(C.index(0), Rows, 1,
                     Walk.Totals.start(C, Indices.widthOf(Column)),
                     [&](Reg Counter, const Regs &Carried) {
                       Index Row =
                           Matrix * Rows + Indices.variable(Counter, Rows);
                       Index At = Row * Columns + Column;
                       Regs Next = Walk.Totals.add(Elements, At, Carried);
                       Elements.computeAndStore(Walk.Stored, At);
                       return Next;
                     });
          Walk.Totals.finish(Elements, State);
          Elements.computeAndStore(Plan.Reduced, Matrix * Columns + Column);
        });
  });
  return {Groups, Rows * Columns / Strips * Kernel.Shape.Lanes};
}

} // namespace ingot
