/// \file
/// Kernels with no reduction. A group is one part of one row.

#include "compiler/codegen/Skeletons.h"

#include <set>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static constexpr int64_t VectorsPerLane = 256;
/// The instructions that it takes to start a row.
static constexpr int64_t RowOverhead = 12;
static constexpr size_t MostRowLengthsTried = 8;

static Grid emitWithRowsOf(KernelBody &Kernel, int64_t Columns) {
  auto Results = llvm::to_vector(Kernel.Routine.getYielded());
  int64_t Rows = countOf(Results.front()) / Columns, Width = Kernel.Shape.Width;
  int64_t Vectors = VectorsPerLane * Kernel.Shape.Lanes;
  int64_t Parts = KernelBody::countParts(Columns, Width, Vectors);
  Index Row = Kernel.Elements.indices().variable(Kernel.Group / Parts, Rows);
  Kernel.walkPart(
      Columns, Width, Vectors, Kernel.Group % Parts, [&](const Index &Column) {
        Kernel.Elements.computeAndStore(Results, Row * Columns + Column);
      });
  return {Rows * Parts, Columns / Parts};
}

/// The lengths at which the routine's shapes could cut \p Count into rows.
static std::set<int64_t, std::greater<>> findRowLengths(RoutineOp Routine,
                                                        int64_t Count) {
  std::set<int64_t, std::greater<>> Lengths{Count};
  for (Operation &Op : Routine.getBody()->without_terminator()) {
    ArrayRef<int64_t> Sizes = shapeOf(Op.getResult(0));
    for (; !Sizes.empty(); Sizes = Sizes.drop_front())
      if (Count % countOf(Sizes) == 0)
        Lengths.insert(countOf(Sizes));
  }
  return Lengths;
}

/// One long row is best for plain elementwise work, but would send a vector
/// across the seams of a broadcast or a slice. Trying each length finds that
/// out without knowing any op.
Grid emitMap(KernelBody &Kernel) {
  auto Results = llvm::to_vector(Kernel.Routine.getYielded());
  Emitter &Elements = Kernel.Elements;
  int64_t Count = countOf(Results.front()), Best = Count;
  double BestCost = std::numeric_limits<double>::infinity();
  auto Lengths = llvm::to_vector(findRowLengths(Kernel.Routine, Count));
  for (int64_t Columns : ArrayRef(Lengths).take_front(MostRowLengthsTried)) {
    int64_t Width = std::min(Columns, Kernel.Shape.Width);
    int64_t PerVector = Elements.estimate([&] {
      IndexTable &Indices = Elements.indices();
      Index Row = Indices.variable(Kernel.Group, Count / Columns);
      Index Vector = Indices.variable(Kernel.Group + 1, Columns / Width);
      Elements.computeAndStore(Results, Row * Columns + Vector * Width +
                                            Indices.ramp(Width));
    });
    int64_t PerRow =
        PerVector * llvm::divideCeilSigned(Columns, Width) + RowOverhead;
    double Cost = static_cast<double>(PerRow) / static_cast<double>(Columns);
    if (Cost < BestCost)
      std::tie(Best, BestCost) = std::pair(Columns, Cost);
  }
  return emitWithRowsOf(Kernel, Best);
}

} // namespace ingot
