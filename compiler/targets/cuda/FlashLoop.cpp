#include "compiler/targets/cuda/FlashLoop.h"

#include "compiler/codegen/Arithmetic.h"
#include "dialects/kernel/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cuda {

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();
/// The rows of one mma, and those between a lane's rows of a fragment.
static constexpr int64_t BandRows = 16, RowStep = 8;
static constexpr int64_t FloatBytes = 4;

static int64_t sizeOf(Value Tensor) { return shapeOf(Tensor)[3]; }

static int64_t sumPitches(ArrayRef<Value> Tensors) {
  int64_t Bytes = 0;
  for (Value Tensor : Tensors)
    Bytes += Tile::pitchFor(sizeOf(Tensor));
  return Bytes;
}

FlashPlan FlashPlan::forQueries(AttentionOp Op) {
  return {.Op = Op,
          .OwnsQueries = true,
          .Owned = {Op.getQuery()},
          .Swept = {Op.getKey(), Op.getValue()}};
}

FlashPlan FlashPlan::forQueries(AttentionGradOp Op) {
  return {.Op = Op,
          .OwnsQueries = true,
          .Owned = {Op.getQuery(), Op.getGradient()},
          .Swept = {Op.getKey(), Op.getValue()}};
}

FlashPlan FlashPlan::forKeys(AttentionGradOp Op) {
  FlashPlan Plan = forQueries(Op);
  Plan.OwnsQueries = false;
  std::swap(Plan.Owned, Plan.Swept);
  Plan.Statistics = {Op.getLogSumExp(), Op.getDelta()};
  return Plan;
}

int64_t FlashPlan::bufferBytes() const {
  return TileRows * (sumPitches(Swept) + FloatBytes * std::ssize(Statistics));
}

/// What is owned passes through the second buffer, and results through both.
int64_t FlashPlan::sharedBytes() const {
  int64_t Bytes =
      bufferBytes() + std::max(bufferBytes(), OwnRows * sumPitches(Owned));
  for (Value Tensor : Swept)
    Bytes = std::max(Bytes, OwnRows * sumPitches(Tensor));
  return Bytes;
}

void FlashPlan::chooseRows(int64_t Sums, int64_t Scores, int64_t MostShared) {
  // Of a lane's 255 registers, this leaves enough for addresses and for the
  // operands in flight.
  constexpr int64_t MostRegisters = 192;
  // With two bands a warp reads each tile half as often, and that reading is
  // what would hold the tensor cores back.
  constexpr std::array<std::pair<int64_t, int64_t>, 5> Choices{
      {{2, 64}, {2, 32}, {1, 64}, {1, 32}, {1, 16}}};
  int64_t Pairs = 0;
  for (Value Tensor : Owned)
    Pairs += sizeOf(Tensor) / 2;
  for (auto [Bands, Rows] : Choices) {
    OwnRows = BlockWarps * Bands * BandRows;
    TileRows = Rows;
    int64_t Words = Pairs + Sums +
                    TileRows * (Scores + (Scoring::of(Op).changes() ? 1 : 0));
    int64_t Registers =
        OwnRows * Words / BlockLanes + TileRows / 4 * std::ssize(Statistics);
    bool IsIdle = (Bands > 1 && 2 * ownLength() <= OwnRows) ||
                  2 * sweptLength() <= TileRows;
    if (!IsIdle && Registers <= MostRegisters && sharedBytes() <= MostShared)
      return;
  }
}

int64_t emitBothSides(Code &C, const FlashPlan &ByKeys,
                      const FlashPlan &ByQueries,
                      function_ref<void(bool, Reg, Reg)> Emit) {
  int64_t Blocks = ByKeys.blocks() + ByQueries.group() * ByQueries.blocks();
  Reg Group = C.make<kernel::GroupIdOp>();
  Reg Head = Group / Blocks, Rank = Group % Blocks;
  C.branch(
      compare(Rank, Predicate::Lt, ByKeys.blocks()),
      [&] {
        Emit(false, Head, Rank);
        return Regs();
      },
      [&] {
        Reg Rest = Rank - ByKeys.blocks();
        int64_t Sharing = ByQueries.group();
        Emit(true, Head * Sharing + Rest % Sharing, Rest / Sharing);
        return Regs();
      });
  return Blocks;
}

Reg findBlock(const FlashPlan &Plan, Reg Rank) {
  return Plan.OwnsQueries && Scoring::of(Plan.Op).Causal
             ? Rank.code().index(Plan.blocks() - 1) - Rank
             : Rank;
}

/// Each warp finds them for itself, and so needs no barrier.
std::pair<Reg, Reg> findTiles(const Scorer &Scoring, const FlashPlan &Plan,
                              const Index &Head, Reg Block) {
  auto Combine = [](Reduction Kind, Reg Own) {
    for (int64_t Distance = 1; Distance < WarpLanes; Distance *= 2)
      Own = combine(Kind, Own, exchange(Own, Distance));
    return Own;
  };
  Reg Lane = Block.code().make<kernel::LaneIdOp>() % WarpLanes;
  return Scoring.findTiles(Plan.OwnsQueries, Head, Block, Plan.OwnRows,
                           Plan.TileRows, {WarpLanes, Lane, Combine});
}

Fragment ScoreTile::values() const {
  return {Rows, llvm::to_vector_of<Reg>(
                    llvm::map_range(All, std::mem_fn(&Score::Value)))};
}

Fragment ScoreTile::drop(Fragment Weights) const {
  Weights.update([&](Reg Weight, int64_t Row, int64_t Column) {
    return at(Row, Column).drop(Weight);
  });
  return Weights;
}

std::pair<Value, Index> placeGradient(IndexTable &Indices, AttentionGradOp Op,
                                      unsigned Which, const Index &At) {
  auto Rows = static_cast<int64_t>(Op.getPacked());
  if (Rows == 0)
    return {Op->getResult(Which), At};
  int64_t Start = 0;
  for (Value Earlier : Op->getOperands().take_front(Which))
    Start += countOf(Earlier) / Rows;
  Value Packed = Op->getResult(0);
  auto [Row, Column] =
      Indices.divide(At, countOf(Op->getOperand(Which)) / Rows);
  return {Packed, Row * shapeOf(Packed)[1] + Column + Start};
}

FlashLoop::FlashLoop(Emitter &Elements, const FlashPlan &Plan,
                     SharedAddress Shared, Reg Head, Reg Rank)
    : Elements(Elements), Indices(Elements.indices()), C(Elements.code()),
      Plan(Plan), Scoring(Elements, Plan.Op),
      ScalesFirst(Scoring.Rule.Bias || Scoring.Rule.Softcap), Shared(Shared),
      Lane(resize(C.make<kernel::LaneIdOp>(), C.getI32Type())),
      Lanes(Lane, Plan.OwnRows / BlockWarps, elementOf(Plan.Owned.front())),
      Heads(shapeOf((Plan.OwnsQueries ? Plan.Owned : Plan.Swept).front())[2]),
      Block(findBlock(Plan, Rank)) {
  ArrayRef<int64_t> Sizes = shapeOf(Plan.Owned.front());
  selectHead(Indices.variable(Head, Sizes[0] * Sizes[2]) * (Heads / Sizes[2]));
  std::tie(Begin, End) = findTiles(Scoring, Plan, this->Head, Block);

  SmallVector<Tile> Staged;
  int64_t Offset = Plan.bufferBytes();
  for (Value Tensor : Plan.Owned) {
    Staged.push_back({Shared + Offset, Plan.OwnRows, sizeOf(Tensor)});
    fetch(Staged.back(), Tensor, Block);
    Offset += Plan.OwnRows * Staged.back().pitch();
  }
  fetch(getStep(Begin));
  finishCopies(C);
  synchronize(C);
  for (const Tile &Each : Staged)
    Owned.push_back(Lanes.loadPairs(Each));
}

/// A row past the end repeats the last one, so that every load is valid.
Index FlashLoop::locateTime(Reg Piece, int64_t Rows, const Index &Row,
                            int64_t Length) {
  Index Time =
      Indices.variable(Piece, llvm::divideCeilSigned(Length, Rows)) * Rows +
      Row;
  if (Indices.rangeOf(Time).second < Length)
    return Time;
  return Indices.variable(
      minimum(Indices.compute(Time, C.getI32Type()), Length - 1), Length);
}

Index FlashLoop::locateOwnRow(int64_t Row) {
  int64_t Spanned = Plan.OwnRows / BlockWarps - RowStep;
  return Indices.variable(Lanes.firstRow(), Plan.OwnRows - Spanned) +
         Row * RowStep;
}

void FlashLoop::selectHead(const Index &OfQuery) {
  Head = OfQuery;
  std::tie(Sample, HeadInSample) = Indices.divide(Head, Heads);
  KeyHeadInSample = Indices.divide(HeadInSample, Plan.group()).first;
}

/// In a tensor with the times and heads of \p Like.
Index FlashLoop::locate(Value Like, int64_t Size, const Index &Time,
                        const Index &Feature) const {
  int64_t Length = shapeOf(Like)[1], Own = shapeOf(Like)[2];
  return ((Sample * Length + Time) * Own +
          (Own == Heads ? HeadInSample : KeyHeadInSample)) *
             Size +
         Feature;
}

void FlashLoop::fetch(const Tile &To, Value Tensor, Reg Piece) {
  int64_t Length = shapeOf(Tensor)[1];
  To.forChunks(Indices, Lane,
               [&](SharedAddress At, const Index &Row, const Index &Features) {
                 Index Time = locateTime(Piece, To.Rows, Row, Length);
                 copyChunk(Elements.emitWide(Tensor, locate(Tensor, To.Columns,
                                                            Time, Features)),
                           elementOf(Tensor), At);
               });
}

void FlashLoop::fetch(const Step &Next) {
  for (auto [To, Tensor] : llvm::zip_equal(Next.Tiles, Plan.Swept))
    fetch(To, Tensor, Next.Number);
  if (Plan.Statistics.empty())
    return;
  C.when(compare(Lane, Predicate::Lt, Plan.TileRows), [&] {
    Index At =
        Head * Plan.sweptLength() +
        locateTime(Next.Number, Plan.TileRows,
                   Indices.variable(Lane, Plan.TileRows), Plan.sweptLength());
    for (auto [To, Tensor] : llvm::zip_equal(Next.Statistics, Plan.Statistics))
      (To + Lane * FloatBytes).startCopy(Elements.emit(Tensor, At));
  });
}

FlashLoop::Step FlashLoop::getStep(Reg Number) const {
  Step Result{Number, {}, {}};
  SharedAddress Buffer = Shared + (resize(Number - Begin, C.getI32Type()) & 1) *
                                      Plan.bufferBytes();
  int64_t Offset = 0;
  for (Value Tensor : Plan.Swept) {
    Result.Tiles.push_back({Buffer + Offset, Plan.TileRows, sizeOf(Tensor)});
    Offset += Plan.TileRows * Result.Tiles.back().pitch();
  }
  for (int64_t Each : llvm::seq(std::ssize(Plan.Statistics)))
    Result.Statistics.push_back(Buffer +
                                (Offset + Each * Plan.TileRows * FloatBytes));
  return Result;
}

void FlashLoop::run(ArrayRef<Fragment *> State,
                    function_ref<void(const Step &)> Body) {
  auto Sweep = [&] {
    loopCarrying(State, Begin, End, 1, [&](Reg Number) {
      // After this one barrier the tile is whole, and the other buffer is free.
      finishCopies(C);
      synchronize(C);
      C.when(compare(Number + 1, Predicate::Lt, End),
             [&] { fetch(getStep(Number + 1)); });
      Body(getStep(Number));
    });
  };
  if (Plan.OwnsQueries || Plan.group() == 1)
    return Sweep();
  Index First = Head;
  loopCarrying(State, C.index(0), C.index(Plan.group()), 1, [&](Reg Member) {
    selectHead(First + Indices.variable(Member, Plan.group()));
    C.when(compare(Member, Predicate::Gt, 0), [&] {
      synchronize(C);
      fetch(getStep(Begin));
    });
    Sweep();
  });
  selectHead(First);
}

/// Whether a tile meets an edge of the band, or the end of its side.
Reg FlashLoop::isEdge(Reg Number) const {
  Reg Result = Plan.isRagged()
                   ? compare(Number, Predicate::Eq, Plan.tiles() - 1)
                   : C.constant(C.getBoolAttr(false));
  if (!Scoring.Rule.Causal)
    return Result;
  // The band has no holes, so the farthest corners decide.
  Reg Least = Block * Plan.OwnRows - (Number + 1) * Plan.TileRows + 1;
  for (Reg Distance : {Least, Least + (Plan.OwnRows + Plan.TileRows - 2)})
    Result =
        Result |
        (Scoring.isInBand(Plan.OwnsQueries ? Distance : C.index(0) - Distance) ^
         1);
  return Result;
}

void FlashLoop::hideEdges(Fragment &Scores, Reg Number) const {
  Reg First =
      resize(Number, C.getI32Type()) * Plan.TileRows + Lanes.firstColumn();
  Reg Diagonal =
      resize(Block, C.getI32Type()) * Plan.OwnRows + Lanes.firstRow() - First;
  Scores.update([&](Reg Score, int64_t Row, int64_t Column) {
    int64_t Offset = Fragment::offsetOf(Column);
    Reg Attends = Plan.isRagged() ? compare(First, Predicate::Lt,
                                            Plan.sweptLength() - Offset)
                                  : C.constant(C.getBoolAttr(true));
    Reg Distance = Diagonal + (Row * RowStep - Offset);
    Attends = Attends &
              Scoring.isInBand(Plan.OwnsQueries
                                   ? Distance
                                   : RegOrNumber(0).like(Distance) - Distance);
    return choose(Attends, Score, MinusInfinity);
  });
}

ScoreTile FlashLoop::change(const Fragment &Scores, Reg Number) {
  SmallVector<Index> Rows, Columns;
  for (int64_t Row : llvm::seq(Scores.Rows))
    Rows.push_back(
        locateTime(Block, Plan.OwnRows, locateOwnRow(Row), Plan.ownLength()));
  Index First = Indices.variable(Lanes.firstColumn(), ChunkColumns - 1);
  for (int64_t Column : llvm::seq(Scores.columns()))
    Columns.push_back(locateTime(Number, Plan.TileRows,
                                 First + Fragment::offsetOf(Column),
                                 Plan.sweptLength()));
  ScoreTile Changed{Scores.Rows};
  for (auto [Row, Own] : llvm::enumerate(Rows))
    for (auto [Column, Other] : llvm::enumerate(Columns)) {
      Reg Product = Scores.at(Row, Column);
      Changed.All.push_back(Scoring.change(
          ScalesFirst ? Product * Scoring.Rule.Scale : Product, Head,
          Plan.OwnsQueries ? Own : Other, Plan.OwnsQueries ? Other : Own));
    }
  return Changed;
}

ScoreTile FlashLoop::computeScores(const Step &Now) {
  // Both sides multiply. Were the branch around the comparisons alone, ptxas
  // would flatten it, and every tile would pay for them.
  auto Multiply = [&](bool IsEdge) {
    Fragment Sums = Lanes.multiplyTransposed(Owned.front(), Now.Tiles.front());
    if (IsEdge)
      hideEdges(Sums, Now.Number);
    return Sums.Values;
  };
  Fragment Scores(Owned.front().Rows,
                  C.branch(isEdge(Now.Number), std::bind_front(Multiply, true),
                           std::bind_front(Multiply, false)));
  return change(Scores, Now.Number);
}

Regs FlashLoop::loadColumns(SharedAddress Statistic) const {
  SharedAddress First = Statistic + Lanes.firstColumn() * FloatBytes;
  Regs Columns;
  for (int64_t Left = 0; Left < Plan.TileRows; Left += ChunkColumns) {
    Reg Two = (First + Left * FloatBytes).load(Code::typeOf(C.getF32Type(), 2));
    Columns.append({extract(Two, 0, 1), extract(Two, 1, 1)});
  }
  return Columns;
}

Regs FlashLoop::loadRows(Value Statistic) {
  int64_t Length = Plan.ownLength();
  Regs Values;
  for (int64_t Row : llvm::seq(Owned.front().Rows))
    Values.push_back(Elements.emit(
        Statistic, Head * Length + locateTime(Block, Plan.OwnRows,
                                              locateOwnRow(Row), Length)));
  return Values;
}

void FlashLoop::storeRows(Value Statistic, const Regs &Values) {
  Index Top = Indices.variable(Block, Plan.blocks()) * Plan.OwnRows;
  C.when(compare(Lanes.firstColumn(), Predicate::Eq, 0), [&] {
    for (int64_t Row : llvm::seq(std::ssize(Values))) {
      Index Time = Top + locateOwnRow(Row);
      Indices.whenBelow(Time, Plan.ownLength(), [&] {
        Elements.store(Statistic, Head * Plan.ownLength() + Time, Values[Row]);
      });
    }
  });
}

/// The way through shared memory turns pairs into whole chunks.
void FlashLoop::store(Value Result, const Fragment &Sums,
                      function_ref<Index(const Index &)> Place) {
  Fragment Pairs = Lanes.roundToPairs(Sums);
  Tile Staged{Shared, Plan.OwnRows, Pairs.columns() * ChunkColumns};
  synchronize(C);
  Lanes.storePairs(Pairs, Staged);
  synchronize(C);

  Type Half = elementOf(Result);
  Type Chunk =
      Code::typeOf(cast<kernel::PointerType>(getPointerType(Half)).getElement(),
                   ChunkColumns);
  int64_t Length = Plan.ownLength();
  Index Top = Indices.variable(Block, Plan.blocks()) * Plan.OwnRows;
  Staged.forChunks(
      Indices, Lane,
      [&](SharedAddress From, const Index &Row, const Index &Features) {
        Indices.whenBelow(Top + Row, Length, [&] {
          Index At =
              locate(Plan.Owned.front(), Staged.Columns, Top + Row, Features);
          Elements.store(Result, Place ? Place(At) : At,
                         fromStored(From.load(Chunk), Half));
        });
      });
}

} // namespace ingot::cuda
