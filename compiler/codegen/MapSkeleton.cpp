/// \file
/// Kernels with no reduction.

#include "compiler/codegen/Skeletons.h"

#include <set>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static constexpr int64_t VectorsPerGroup = 256;
/// The instructions that it takes to start a row.
static constexpr int64_t RowOverhead = 12;
static constexpr size_t MostRowLengthsTried = 8;

/// For groups of one lane: each loops over one part of one row.
static Grid emitLoops(KernelBody &Kernel, int64_t Columns) {
  auto Results = llvm::to_vector(Kernel.Routine.getYielded());
  int64_t Rows = countOf(Results.front()) / Columns, Width = Kernel.Shape.Width;

  int64_t Parts = KernelBody::countParts(Columns, Width, VectorsPerGroup);
  Index Row = Kernel.Elements.indices().variable(Kernel.Group / Parts, Rows);
  Kernel.walkPart(Columns, Width, VectorsPerGroup, Kernel.Group % Parts,
                  [&](const Index &Column) {
                    Kernel.Elements.computeAndStore(Results,
                                                    Row * Columns + Column);
                  });
  return {Rows * Parts, Columns / Parts};
}

/// For groups of many lanes: each lane takes one vector, and neighbours take
/// neighbouring ones, across the ends of rows.
static Grid emitSpread(KernelBody &Kernel, int64_t Columns) {
  Code &C = Kernel.C;
  IndexTable &Indices = Kernel.Elements.indices();
  auto Results = llvm::to_vector(Kernel.Routine.getYielded());
  int64_t Rows = countOf(Results.front()) / Columns, Width = Kernel.Shape.Width;
  int64_t Whole = Columns / Width, Tail = Columns % Width;
  int64_t PerRow = Whole + (Tail == 0 ? 0 : 1), Vectors = Rows * PerRow;
  Kernel.fitLanesTo(Vectors, 1);
  int64_t Lanes = Kernel.Shape.Lanes;

  Reg Own = Kernel.Group * Lanes + Kernel.Lane;
  C.when(compare(Own, Predicate::Lt, Vectors), [&] {
    auto [Row, Within] = Indices.divide(Indices.variable(Own, Vectors), PerRow);
    auto Visit = [&](const Index &Vector, int64_t Count) {
      Kernel.Elements.computeAndStore(Results, Row * Columns + Vector * Width +
                                                   Indices.ramp(Count));
      return Regs();
    };
    if (Tail == 0 || Whole == 0) {
      Visit(Within, std::min(Columns, Width));
      return;
    }
    Reg Vector = Indices.compute(Within);
    C.branch(
        compare(Vector, Predicate::Lt, Whole),
        [&] { return Visit(Indices.variable(Vector, Whole), Width); },
        [&] { return Visit(Whole, Tail); });
  });
  return {llvm::divideCeilSigned(Vectors, Lanes), Lanes * Width};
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
  if (rankOf(Results.front()) > 0 &&
      Kernel.takesDoubleVectors(Count, shapeOf(Results.front()).back()))
    Kernel.Shape.Width *= 2;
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
  return Kernel.Shape.Lanes == 1 ? emitLoops(Kernel, Best)
                                 : emitSpread(Kernel, Best);
}

} // namespace ingot
