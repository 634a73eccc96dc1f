/// \file
/// Turns a scatter into sums over the runs of its sorted indices. The work is
/// linear in the updates, and no thread's share grows with the repeats of one
/// index. Only integers are counted, so every run adds in the same order.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SORTSCATTERSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("sort-scatters");

/// The keys that are ranked among each other by comparing all pairs.
static constexpr int64_t BlockKeys = 256;
static constexpr unsigned MostDigitBits = 9;
/// The blocks whose counts one thread adds, and the rows likewise.
static constexpr int64_t CountFan = 64, RowFan = 32;

static Expr count(Expr Truths, Type Integer, int64_t Axis) {
  nn::Builder &B = Truths.builder();
  return B.reduce(Reduction::Sum, B.convert(Truths, Integer), Axis);
}

/// [..., n, n], true where the second place is before the first.
static Expr isEarlier(nn::Builder &B, int64_t Length) {
  Type I32 = B.getI32Type();
  return B.compare(Predicate::Lt, B.iota({1, Length}, I32),
                   B.iota({Length, 1}, I32));
}

/// \p Rows, [n, columns], in groups of \p Fan. Zeros fill the last.
static Expr group(Expr Rows, int64_t Fan) {
  nn::Builder &B = Rows.builder();
  int64_t Count = shapeOf(Rows)[0], Groups = llvm::divideCeilSigned(Count, Fan);
  return B.reshape(B.pad(Rows, 0, 0, Groups * Fan - Count),
                   {Groups, Fan, shapeOf(Rows)[1]});
}

/// Where each block's first key with each digit goes. \p Below, [blocks, digits
/// + 1], counts a block's keys with a lesser digit.
static Expr findStarts(Expr Below) {
  nn::Builder &B = Below.builder();
  int64_t Blocks = shapeOf(Below)[0], Digits = shapeOf(Below)[1] - 1;
  if (Blocks <= CountFan)
    return B.reduce(Reduction::Sum,
                    B.select(B.unsqueeze(isEarlier(B, Blocks), 2),
                             B.slice(Below, 1, 1, Digits),
                             B.slice(Below, 1, 0, Digits)),
                    1);
  Expr Groups = group(Below, CountFan);
  Expr Equal = B.slice(Groups, 2, 1, Digits) - B.slice(Groups, 2, 0, Digits);
  Expr Within = B.reduce(Reduction::Sum,
                         B.select(B.unsqueeze(isEarlier(B, CountFan), 2),
                                  B.unsqueeze(Equal, 1), 0.0),
                         2);
  Expr Starts =
      B.unsqueeze(findStarts(B.reduce(Reduction::Sum, Groups, 1)), 1) + Within;
  return B.slice(B.reshape(Starts, {countOf(Starts) / Digits, Digits}), 0, 0,
                 Blocks);
}

/// The place of each of \p Keys, [blocks, n], in a stable sort. If there are
/// several blocks, the keys are below \p Digits.
static Expr findPlaces(Expr Keys, int64_t Digits) {
  nn::Builder &B = Keys.builder();
  Type Integer = elementOf(Keys);
  int64_t Blocks = shapeOf(Keys)[0];
  Expr Other = B.unsqueeze(Keys, 1), Own = B.unsqueeze(Keys, 2);
  Expr Precedes = B.binary<AndOp>(B.compare(Predicate::Eq, Other, Own),
                                  isEarlier(B, shapeOf(Keys)[1]));
  if (Blocks == 1)
    return count(B.binary<OrOp>(Precedes, B.compare(Predicate::Lt, Other, Own)),
                 Integer, 2);
  Expr Starts = findStarts(
      count(B.compare(Predicate::Lt, Other, B.iota({Digits + 1, 1}, Integer)),
            Integer, 2));
  Expr Cells = B.iota({Blocks, 1}, Integer) * B.integer(Digits, Integer) + Keys;
  return B.make<GatherOp>(B.reshape(Starts, Blocks * Digits), Cells) +
         count(Precedes, Integer, 2);
}

/// A radix sort of \p Keys, a vector of numbers below \p Limit. Gives them in
/// order, and where each was. Both may go on, with \p Limit as the key.
static std::pair<Expr, Expr> sort(Expr Keys, int64_t Limit) {
  nn::Builder &B = Keys.builder();
  Type Integer = elementOf(Keys);
  int64_t Count = countOf(Keys), Length = std::min(Count, BlockKeys);
  Shape Sizes{llvm::divideCeilSigned(Count, Length), Length};
  Keys = B.reshape(
      B.pad(Keys, 0, 0, countOf(Sizes) - Count, static_cast<double>(Limit)),
      Sizes);
  Expr Order = B.iota(Sizes, Integer);
  unsigned Bits = std::bit_width<uint64_t>(Limit);
  unsigned Passes = Sizes[0] == 1 ? 1 : llvm::divideCeil(Bits, MostDigitBits);
  int64_t Digits = int64_t{1} << llvm::divideCeil(Bits, Passes), Unit = 1;
  for (unsigned Pass = 0; Pass < Passes; ++Pass, Unit *= Digits) {
    Expr Digit = Keys;
    if (Passes > 1)
      Digit =
          B.binary<ModOp>(B.binary<FloorDivOp>(Keys, B.integer(Unit, Integer)),
                          B.integer(Digits, Integer));
    Expr Places = findPlaces(Digit, Digits);
    Keys = B.make<DistributeOp>(Keys, Places);
    Order = B.make<DistributeOp>(Order, Places);
  }
  return {B.reshape(Keys, countOf(Sizes)), B.reshape(Order, countOf(Sizes))};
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
  Type Integer = getIndexTypeFor(4 * std::max(Rows, Count), B.getContext());
  Value Indices = B.reshape(Op.getIndices(), Count);
  auto [Keys, Order] = sort(
      B.convert(B.binary<MinimumOp>(B.binary<MaximumOp>(Indices, 0.0),
                                    B.integer(Rows - 1, elementOf(Indices))),
                Integer),
      Rows);
  Value Updates =
      B.reshape(Op.getUpdates(), {Count, countOf(Op.getUpdates()) / Count});
  Expr Row = B.iota(Rows, Integer);
  Expr Starts = B.make<CountBelowOp>(Keys, Row);
  Expr Ends = B.make<CountBelowOp>(Keys, Row + 1.0);
  return B.reshape(
      sumRuns(B.toF32(B.make<GatherOp>(Updates, Order)), Starts, Ends),
      shapeOf(Op));
}

namespace {
struct SortScatters : impl::SortScattersPassBase<SortScatters> {
  void runOnOperation() override {
    int64_t Sorted = 0;
    getOperation().walk([&](ScatterAddOp Op) {
      // So few take less time to scan than a launch does.
      if (countOf(Op.getIndices()) <= 2 * RowFan)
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
