/// \file
/// The elements of the ops that find and sum the runs of a sorted list.

#include "compiler/codegen/Emitter.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// A binary search that takes the same steps for every limit.
Reg Emitter::emitCountBelow(CountBelowOp Op, const Index &At) {
  int64_t Length = shapeOf(Op.getSorted()).back();
  int64_t Rows = countOf(Op.getSorted()) / Length;
  Index Row = Rows == 1
                  ? 0
                  : indices().divide(At, countOf(Op.getLimits()) / Rows).first;
  Reg Limit = emit(Op.getLimits(), At);
  Reg Count = RegOrNumber(0).like(Limit);
  for (uint64_t Step = std::bit_floor<uint64_t>(Length); Step != 0; Step /= 2) {
    Reg More = minimum(Count + Step, Length);
    Reg Last = emit(Op.getSorted(),
                    Row * Length + indices().variable(More - 1, Length));
    Count = choose(compare(Last, Predicate::Lt, Limit), More, Count);
  }
  return Count;
}

/// A vector that spans several rows goes on for the longest of their runs.
Reg Emitter::emitRangeSum(RangeSumOp Op, const Index &At) {
  int64_t Rows = shapeOf(Op.getRows())[0], Columns = shapeOf(Op)[1];
  auto [Run, Column] = indices().divide(At, Columns);
  Reg Start = emit(Op.getStarts(), Run);
  Reg Length = emit(Op.getEnds(), Run) - Start;
  Reg Longest = resize(combineElements(Reduction::Max, Length), C.getI64Type());
  auto Add = [&](Reg Counter, const Regs &Sum) {
    Reg Done = resize(Counter, Start.element());
    Index Row =
        indices().variable(minimum(maximum(Start + Done, 0), Rows - 1), Rows);
    Reg Term = emit(Op.getRows(), Row * Columns + Column);
    if (Length.width() > 1)
      Term = choose(compare(Done, Predicate::Lt, Length), Term, 0);
    return Regs{Sum.front() + Term};
  };
  Reg Zeros = widen(C.real(0), indices().widthOf(At));
  return C.loop(C.index(0), Longest, 1, {Zeros}, Add).front();
}

} // namespace ingot
