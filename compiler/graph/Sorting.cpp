/// \file
/// A merge sort in which each key finds its own place, by a binary search in
/// each run that it is merged with. That is n log^2 n steps where one thread
/// could do with n log n, but all keys move at once, on any device and in a
/// fixed order.

#include "compiler/graph/Sorting.h"

#include <bit>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// The most keys that are ranked by comparing all pairs, and the runs that one
/// round merges.
static constexpr int64_t LongestRun = 32, Fan = 4;
/// So few of the least keys are found by a reduction for each.
static constexpr int64_t MostPicked = 8;
/// The keys that one least key stands for, when only some of a long row are
/// wanted.
static constexpr int64_t Pool = 8;
static constexpr int64_t Word = int64_t{1} << 32;

/// \p Keys, [rows, n] of i32, each above its own place. So no two are equal,
/// and each knows where it came from.
static Expr tagWithPlaces(Expr Keys) {
  nn::Builder &B = Keys.builder();
  Type I64 = B.getI64Type();
  return B.convert(Keys, I64) * B.integer(Word, I64) +
         B.iota(shapeOf(Keys)[1], I64);
}

/// Sorts each row of \p Keys, given how many of it lie below each.
static Expr moveToRanks(Expr Keys, Expr Ranks) {
  nn::Builder &B = Keys.builder();
  Type I64 = B.getI64Type();
  Expr Starts =
      B.iota({shapeOf(Keys)[0], 1}, I64) * B.integer(shapeOf(Keys)[1], I64);
  return B.make<DistributeOp>(Keys, Starts + B.convert(Ranks, I64));
}

/// Sorts each of \p Runs runs of each row of \p Keys, and then merges those.
/// Gives the tags.
static Expr mergeSort(Expr Keys, int64_t Runs) {
  nn::Builder &B = Keys.builder();
  Shape Whole(shapeOf(Keys));
  int64_t Length = Whole[1] / Runs, Count = countOf(Keys);
  Keys = B.reshape(Keys, {Count / Length, Length});
  Expr IsBelow =
      B.compare(Predicate::Lt, B.unsqueeze(Keys, 2), B.unsqueeze(Keys, 1));
  Expr Ranks = B.reduce(Reduction::Sum, B.convert(IsBelow, B.getI32Type()), 1);
  while (Length < Whole[1]) {
    int64_t Merged = std::min(Length * Fan, Whole[1]);
    Keys = B.reshape(moveToRanks(Keys, Ranks), {Count / Merged, Merged});
    Ranks = B.constantLike(0, Keys);
    for (int64_t Start = 0; Start < Merged; Start += Length)
      Ranks =
          Ranks + B.make<CountBelowOp>(B.slice(Keys, 1, Start, Length), Keys);
    Length = Merged;
  }
  return moveToRanks(B.convert(Keys, B.getI32Type()), Ranks);
}

static Expr pickLeast(Expr Keys, int64_t Count) {
  nn::Builder &B = Keys.builder();
  SmallVector<Value> Least{B.reduceRows(Reduction::Min, Keys)};
  while (std::ssize(Least) < Count)
    Least.push_back(B.reduceRows(
        Reduction::Min, B.select(B.compare(Predicate::Gt, Keys, Least.back()),
                                 Keys, HUGE_VAL)));
  return B.concat(Least, 1);
}

/// Lengthens the rows of \p Keys to a multiple of \p Unit, with keys that count
/// down from \p Top.
static Expr padKeys(Expr Keys, int64_t Unit, int64_t Top) {
  nn::Builder &B = Keys.builder();
  int64_t Count = llvm::mod(-shapeOf(Keys)[1], Unit);
  if (Count == 0)
    return Keys;
  Expr Padding = B.integer(Top, B.getI64Type()) - B.iota(Count, B.getI64Type());
  return B.concat({Keys, B.broadcast(Padding, {shapeOf(Keys)[0], Count})}, 1);
}

static Expr takeFromRows(Expr Rows, Value Places) {
  nn::Builder &B = Rows.builder();
  return B.make<GatherOp>(B.reshape(Rows, countOf(Rows)),
                          B.flattenPicks(Rows, Places));
}

/// The tags of the \p Count least of each row of \p Keys.
static Expr sortTags(Expr Keys, int64_t Count) {
  nn::Builder &B = Keys.builder();
  int64_t Length = shapeOf(Keys)[1];
  if (Count <= MostPicked && Count < Length)
    return B.convert(pickLeast(Keys, Count), B.getI32Type());
  auto Runs =
      static_cast<int64_t>(std::bit_ceil(llvm::divideCeil(Length, LongestRun)));
  return B.slice(mergeSort(padKeys(Keys, Runs, INT64_MAX), Runs), 1, 0, Count);
}

/// For \p Keys, [rows, n] of i32. The least keys lie in the pools whose own
/// least are least, so a long row is narrowed to those, level by level.
static Expr findOrder(Expr Keys, int64_t Count) {
  nn::Builder &B = Keys.builder();
  Type I32 = B.getI32Type();
  int64_t Rows = shapeOf(Keys)[0];
  Keys = tagWithPlaces(Keys);
  // A pool takes every nth key of its level, where n is the number of pools.
  SmallVector<Expr> Levels;
  while (Count > 1 && shapeOf(Keys)[1] >= 4 * Pool * Count) {
    Keys = Levels.emplace_back(padKeys(Keys, Pool, INT64_MAX - MostSorted));
    Keys = B.reduce(Reduction::Min,
                    B.reshape(Keys, {Rows, Pool, shapeOf(Keys)[1] / Pool}), 1);
  }
  auto CountPools = [&](Expr Level) {
    return B.integer(shapeOf(Level)[1] / Pool, I32);
  };
  Expr Tags = sortTags(Keys, Count);
  while (!Levels.empty()) {
    Expr Pools = B.unsqueeze(Tags, 1);
    for (Expr Level : Levels)
      Pools = B.binary<ModOp>(Pools, CountPools(Level));
    Expr Level = Levels.pop_back_val();
    Expr Members = Pools + B.iota({Pool, 1}, I32) * CountPools(Level);
    Tags = sortTags(
        takeFromRows(Level, B.reshape(Members, {Rows, Pool * Count})), Count);
  }
  return Tags;
}

Expr buildArgsort(Expr Input, int64_t Count, bool Descending) {
  nn::Builder &B = Input.builder();
  Type I32 = B.getI32Type(), I64 = B.getI64Type();
  Shape Sizes(shapeOf(Input));
  int64_t Length = std::exchange(Sizes.back(), Count);
  Expr Keys = B.reshape(Input, {countOf(Input) / Length, Length});
  if (isa<FloatType>(elementOf(Keys)))
    Keys = B.make<OrdinalOp>(typeOf(Keys).clone(I32), Keys);
  else if (elementOf(Keys) != I64)
    Keys = B.convert(Keys, I32);
  if (Descending)
    Keys = -1.0 - Keys;
  if (elementOf(Keys) == I32)
    return B.reshape(findOrder(Keys, Count), Sizes);

  // By the low half, and then by the high one, which keeps that order in ties.
  Expr First =
      findOrder(B.convert(Keys - B.integer(Word / 2, I64), I32), Length);
  Expr High = B.convert(
      B.binary<FloorDivOp>(takeFromRows(Keys, First), B.integer(Word, I64)),
      I32);
  return B.reshape(takeFromRows(First, findOrder(High, Count)), Sizes);
}

Groups::Groups(nn::Builder &B, Value Indices, int64_t Rows)
    : Order(B(Indices)),
      Sorted(B.convert(B.clamp(B.reshape(Indices, countOf(Indices)), Rows),
                       getIndexTypeFor(Rows + 1, B.getContext()))) {
  Order = B.make<ArgsortOp>(Sorted, countOf(Sorted), /*descending=*/false);
  Sorted = B.make<GatherOp>(Sorted, Order);
}

Expr Groups::findStarts(Value Rows) const {
  nn::Builder &B = Sorted.builder();
  return B.make<CountBelowOp>(Sorted, B.convert(Rows, elementOf(Sorted)));
}

} // namespace ingot
