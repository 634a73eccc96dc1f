/// \file
/// Turns a scatter into sums over the runs of its sorted indices. The work is
/// linear in the updates, and no thread's share grows with the repeats of one
/// index. The sort is stable, so every run adds in the same order.

#include "compiler/graph/Sorting.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SORTSCATTERSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("sort-scatters");

/// The rows that one thread adds.
static constexpr int64_t RowFan = 32;

/// \p Rows, [n, columns], in groups of \p Fan. Zeros fill the last.
static Expr group(Expr Rows, int64_t Fan) {
  nn::Builder &B = Rows.builder();
  int64_t Count = shapeOf(Rows)[0], Groups = llvm::divideCeilSigned(Count, Fan);
  return B.reshape(B.pad(Rows, 0, 0, Groups * Fan - Count),
                   {Groups, Fan, shapeOf(Rows)[1]});
}

/// As nn.range_sum, for runs of any length. The whole groups within a run come
/// from a shorter list, of the groups' sums.
static Expr sumRuns(Expr Rows, Expr Starts, Expr Ends) {
  nn::Builder &B = Rows.builder();
  auto Sum = [&](Value From, Value To) {
    return B.make<RangeSumOp>(
        typeOf(Rows).clone({countOf(Starts), shapeOf(Rows)[1]}), Rows, From,
        To);
  };
  if (shapeOf(Rows)[0] <= 2 * RowFan)
    return Sum(Starts, Ends);
  Expr Fan = B.integer(RowFan, elementOf(Starts));
  Expr First = B.binary<FloorDivOp>(Starts + (Fan - 1.0), Fan);
  Expr End = B.binary<FloorDivOp>(Ends, Fan);
  Expr HeadEnd = B.binary<MinimumOp>(First * Fan, Ends);
  Expr Whole = sumRuns(B.reduce(Reduction::Sum, group(Rows, RowFan), 1), First,
                       B.binary<MaximumOp>(First, End));
  Expr Head = Sum(Starts, HeadEnd);
  return Head + Whole + Sum(B.binary<MaximumOp>(End * Fan, HeadEnd), Ends);
}

static Value sumSorted(ScatterAddOp Op) {
  nn::Builder B(Op.getLoc(), Op.getOperation());
  int64_t Rows = shapeOf(Op).front(), Count = countOf(Op.getIndices());
  Groups ByRow(B, Op.getIndices(), Rows);
  Value Updates =
      B.reshape(Op.getUpdates(), {Count, countOf(Op.getUpdates()) / Count});
  Expr Row = B.iota(Rows, elementOf(ByRow.Sorted));
  Expr Starts = ByRow.findStarts(Row), Ends = ByRow.findStarts(Row + 1.0);
  return B.reshape(
      sumRuns(B.toF32(B.make<GatherOp>(Updates, ByRow.Order)), Starts, Ends),
      shapeOf(Op));
}

namespace {
struct SortScatters : impl::SortScattersPassBase<SortScatters> {
  void runOnOperation() override {
    int64_t Sorted = 0;
    getOperation().walk(
        [](PickGradOp Op) { decompose(cast<Decomposable>(*Op)); });
    getOperation().walk([&](ScatterAddOp Op) {
      // So few take less time to scan than a launch does.
      if (int64_t Count = countOf(Op.getIndices());
          Count <= 2 * RowFan || Count >= MostSorted || !elementOf(Op).isF32())
        return;
      Sorted += isInStep(Op) ? 1 : 0;
      Op.replaceAllUsesWith(sumSorted(Op));
      Op.erase();
    });
    Remark.count(getOperation(), "scatters", Sorted);
  }
};
} // namespace

} // namespace ingot
