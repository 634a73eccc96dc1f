#include "compiler/targets/cuda/FmaLoop.h"

#include "compiler/codegen/Dialects.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cuda {

static constexpr int64_t FloatBytes = 4;

static int64_t lengthOf(Value Tensor) { return shapeOf(Tensor)[1]; }
static int64_t sizeOf(Value Tensor) { return shapeOf(Tensor)[3]; }

static SharedAddress atFloat(SharedAddress Start, Reg Number) {
  return Start + resize(Number, Number.code().getI32Type()) * FloatBytes;
}

FmaPlan::FmaPlan(FlashPlan Tensors) : FlashPlan(std::move(Tensors)) {
  // A lane holds this many numbers of each of up to four tensors. With two rows
  // it reads shared memory half as often.
  constexpr int64_t MostFloats = 32, MostTileRows = 32, MostShared = 40 << 10;
  int64_t First = sizeOf(Swept.front()), Second = sizeOf(Swept.back());
  int64_t Size = std::max(First, Second);
  Width = First % 4 == 0 && Second % 4 == 0 ? 4 : 1;
  Sharers = std::min<int64_t>(
      WarpLanes, llvm::PowerOf2Ceil(llvm::divideCeil(Size, MostFloats / 2)));
  bool IsLong = ownLength() > BlockLanes / Sharers;
  LaneRows = IsLong && Size <= Sharers * MostFloats / 2 ? 2 : 1;
  OwnRows = BlockLanes / Sharers * LaneRows;
  // The running softmax rescales its sums once an iteration. A gradient has no
  // registers for more than one row.
  Stride = Owned.size() == 1 ? 2 * LaneRows : 1;
  TileRows = MostTileRows;
  while (TileRows > Stride &&
         (tileBytes() > MostShared || TileRows >= 2 * sweptLength()))
    TileRows /= 2;
}

int64_t FmaPlan::countOwn(Value Tensor) const {
  return llvm::divideCeilSigned(sizeOf(Tensor), Sharers * Width) * Width;
}

int64_t FmaPlan::tileBytes() const {
  int64_t Floats = std::ssize(Statistics);
  for (Value Tensor : Swept)
    Floats += Sharers * countOwn(Tensor);
  return TileRows * Floats * FloatBytes;
}

FmaLoop::FmaLoop(Emitter &Elements, const FmaPlan &Plan, SharedAddress Shared,
                 Reg Head, Reg Rank)
    : Elements(Elements), Indices(Elements.indices()), C(Elements.code()),
      Plan(Plan), Scoring(Elements, Plan.Op), Shared(Shared),
      Lane(C.make<kernel::LaneIdOp>()),
      Head(Indices.variable(Head, shapeOf(Plan.Owned.front())[0] *
                                      shapeOf(Plan.Owned.front())[2])),
      Block(findBlock(Plan, Rank)) {
  for (Value Tensor : Plan.Owned) {
    Regs Values;
    for (int64_t Row : llvm::seq(Plan.LaneRows))
      for (int64_t Iteration : llvm::seq(Plan.countOwn(Tensor) / Plan.Width)) {
        Reg Vector = load(Tensor, ownTime(Row),
                          Lane % Plan.Sharers + Iteration * Plan.Sharers);
        for (int64_t Place : llvm::seq(Plan.Width))
          Values.push_back(extract(Vector, Place, 1));
      }
    Owned.emplace_back(Plan.LaneRows, std::move(Values));
  }
}

Reg FmaLoop::ownTime(int64_t Row) const {
  return Block * Plan.OwnRows + Lane / Plan.Sharers * Plan.LaneRows + Row;
}

/// What is past the end repeats the last, so that every load is valid.
Index FmaLoop::clamp(Reg Number, int64_t Limit) {
  return Indices.variable(minimum(Number, Limit - 1), Limit);
}

Index FmaLoop::locate(Value Tensor, Reg Time, Reg Vector) {
  int64_t Heads = shapeOf(Tensor)[2], Length = lengthOf(Tensor);
  auto [Sample, HeadInSample] = Indices.divide(Head, Heads);
  Index Row = (Sample * Length + clamp(Time, Length)) * Heads + HeadInSample;
  return Row * sizeOf(Tensor) +
         clamp(Vector, sizeOf(Tensor) / Plan.Width) * Plan.Width +
         Indices.ramp(Plan.Width);
}

/// Features past the last are zeros.
Reg FmaLoop::load(Value Tensor, Reg Time, Reg Vector) {
  Reg Loaded = Elements.emitWide(Tensor, locate(Tensor, Time, Vector));
  if (Plan.Sharers * Plan.countOwn(Tensor) == sizeOf(Tensor))
    return Loaded;
  return choose(compare(Vector, Predicate::Lt, sizeOf(Tensor) / Plan.Width),
                Loaded, 0);
}

Fragment FmaLoop::zeros(Value Tensor) const {
  return {Plan.LaneRows,
          Regs(Plan.LaneRows * Plan.countOwn(Tensor), C.real(0))};
}

/// Shared memory holds the tile of each swept tensor, and then its statistics.
void FmaLoop::fetch(Reg Tile) {
  SharedAddress To = Shared;
  Reg Top = Tile * Plan.TileRows;
  for (Value Tensor : Plan.Swept) {
    int64_t Across = Plan.Sharers * Plan.countOwn(Tensor) / Plan.Width;
    C.loop(Lane, Plan.TileRows * Across, BlockLanes, [&](Reg Number) {
      atFloat(To, Number * Plan.Width)
          .store(load(Tensor, Top + Number / Across, Number % Across));
    });
    To = To + Plan.TileRows * Across * Plan.Width * FloatBytes;
  }
  for (Value Statistic : Plan.Statistics) {
    C.when(compare(Lane, Predicate::Lt, Plan.TileRows), [&] {
      int64_t Length = Plan.sweptLength();
      atFloat(To, Lane).store(
          Elements.emit(Statistic, Head * Length + clamp(Top + Lane, Length)));
    });
    To = To + Plan.TileRows * FloatBytes;
  }
}

FmaLoop::Step FmaLoop::getStep(Reg Tile, Reg Row) const {
  Step Now{Tile * Plan.TileRows + Row, {}, {}};
  Type Vector = Code::typeOf(C.getF32Type(), Plan.Width);
  SharedAddress From = Shared;
  for (Value Tensor : Plan.Swept) {
    int64_t Pitch = Plan.Sharers * Plan.countOwn(Tensor);
    SharedAddress Own =
        atFloat(From, Row * Pitch + Lane % Plan.Sharers * Plan.Width);
    Regs Values;
    for (int64_t At = 0; At < Plan.Stride * Pitch;
         At += Plan.Sharers * Plan.Width) {
      Reg Loaded = (Own + At * FloatBytes).load(Vector);
      for (int64_t Place : llvm::seq(Plan.Width))
        Values.push_back(extract(Loaded, Place, 1));
    }
    Now.Tiles.emplace_back(Plan.Stride, std::move(Values));
    From = From + Plan.TileRows * Pitch * FloatBytes;
  }
  Now.Statistics.resize(Plan.Statistics.size());
  for (Regs &Values : Now.Statistics) {
    for (int64_t Each : llvm::seq(Plan.Stride))
      Values.push_back(atFloat(From, Row + Each).load(C.getF32Type()));
    From = From + Plan.TileRows * FloatBytes;
  }
  return Now;
}

void FmaLoop::run(ArrayRef<Fragment *> State,
                  function_ref<void(const Step &)> Body) {
  auto [Begin, End] = findTiles(Scoring, Plan, Head, Block);
  loopCarrying(State, Begin, End, 1, [&](Reg Tile) {
    synchronize(C);
    fetch(Tile);
    synchronize(C);
    loopCarrying(State, C.index(0), C.index(Plan.TileRows), Plan.Stride,
                 [&](Reg Row) { Body(getStep(Tile, Row)); });
  });
}

Fragment FmaLoop::multiplyTransposed(const Step &Now, size_t Which) const {
  const Fragment &Own = Owned[Which], &Tile = Now.Tiles[Which];
  Fragment Sums(Plan.LaneRows, Regs(Plan.LaneRows * Plan.Stride, C.real(0)));
  Sums.update([&](Reg Sum, int64_t Row, int64_t Column) {
    for (int64_t Feature : llvm::seq(Own.columns()))
      Sum =
          fusedMultiplyAdd(Own.at(Row, Feature), Tile.at(Column, Feature), Sum);
    for (int64_t Distance = 1; Distance < Plan.Sharers; Distance *= 2)
      Sum = Sum + exchange(Sum, Distance);
    return Sum;
  });
  return Sums;
}

ScoreTile FmaLoop::computeScores(const Step &Now) {
  Fragment Products = multiplyTransposed(Now, 0);
  ScoreTile Scores{Products.Rows};
  for (int64_t Row : llvm::seq(Products.Rows))
    for (int64_t Column : llvm::seq(Products.columns())) {
      Reg Own = ownTime(Row), Other = Now.Time + Column;
      Reg Attends =
          Scoring.isInBand(Plan.OwnsQueries ? Own - Other : Other - Own);
      if (Plan.isRagged())
        Attends = Attends & compare(Other, Predicate::Lt, Plan.sweptLength());
      Index Query = clamp(Own, Plan.ownLength()),
            Key = clamp(Other, Plan.sweptLength());
      if (!Plan.OwnsQueries)
        std::swap(Query, Key);
      Reg Scaled = Products.at(Row, Column) * Scoring.Rule.Scale;
      Scores.All.push_back(
          Scoring.change(choose(Attends, Scaled, -HUGE_VAL), Head, Query, Key));
    }
  return Scores;
}

void FmaLoop::multiplyAdd(const Fragment &Weights, const Fragment &Tile,
                          Fragment &Sums) {
  Sums.update([&](Reg Sum, int64_t Row, int64_t Feature) {
    for (int64_t Term : llvm::seq(Tile.Rows))
      Sum =
          fusedMultiplyAdd(Weights.at(Row, Term), Tile.at(Term, Feature), Sum);
    return Sum;
  });
}

Regs FmaLoop::loadRows(Value Statistic) {
  int64_t Length = Plan.ownLength();
  Regs Values;
  for (int64_t Row : llvm::seq(Plan.LaneRows))
    Values.push_back(
        Elements.emit(Statistic, Head * Length + clamp(ownTime(Row), Length)));
  return Values;
}

void FmaLoop::storeRows(Value Statistic, const Regs &Values) {
  int64_t Length = Plan.ownLength();
  for (int64_t Row : llvm::seq(Plan.LaneRows)) {
    Reg Time = ownTime(Row);
    C.when(compare(Time, Predicate::Lt, Length) &
               compare(Lane % Plan.Sharers, Predicate::Eq, 0),
           [&] {
             Elements.store(Statistic, Head * Length + clamp(Time, Length),
                            Values[Row]);
           });
  }
}

void FmaLoop::store(Value Like, const Fragment &Sums,
                    function_ref<void(const Index &, Reg)> Store) {
  Type Floats = Code::typeOf(C.getF32Type(), Plan.Width);
  for (int64_t Row : llvm::seq(Plan.LaneRows))
    for (int64_t Iteration : llvm::seq(Sums.columns() / Plan.Width)) {
      Reg Time = ownTime(Row),
          Vector = Lane % Plan.Sharers + Iteration * Plan.Sharers;
      SmallVector<Value> Parts;
      for (int64_t Place : llvm::seq(Plan.Width))
        Parts.push_back(Sums.at(Row, Iteration * Plan.Width + Place));
      C.when(compare(Time, Predicate::Lt, lengthOf(Like)) &
                 compare(Vector, Predicate::Lt, sizeOf(Like) / Plan.Width),
             [&] {
               Store(locate(Like, Time, Vector),
                     Plan.Width == 1
                         ? C(Parts.front())
                         : C.make<vector::FromElementsOp>(Floats, Parts));
             });
    }
}

} // namespace ingot::cuda
