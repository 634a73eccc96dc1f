#include "compiler/targets/cpu/Blocks.h"

#include "compiler/targets/cpu/BlockSizes.h"

#include <numeric>

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot::cpu {

/// Fewer multiply-adds than this do not repay waking another thread.
static constexpr double LeastSharedWork = 1 << 17;
/// The instructions for one vector of a strided matrix, with a cast.
static constexpr int64_t MostPlainCost = 24;

static int64_t roundUp(int64_t Number, int64_t Step) {
  return Span::count(Step, Number) * Step;
}

Span::Span(Reg Number, int64_t Step, int64_t Total) : Total(Total) {
  Begin = Step >= Total ? Number.code().index(0) : Number * Step;
  End = minimum(Begin + Step, Total);
  Size.Actual = Total % Step == 0 ? Number.code().index(Step) : End - Begin;
  Size.Possible.insert(std::min(Step, Total));
  if (Total % Step != 0)
    Size.Possible.insert(Total % Step);
}

Span Span::upTo(Reg Limit, int64_t Grain) const {
  Span Shorter = *this;
  Shorter.End =
      minimum(maximum((Limit + (Grain - 1)) / Grain * Grain, Begin), End);
  Shorter.Size.Actual = Shorter.End - Begin;
  Shorter.Size.Possible.insert(Grain);
  return Shorter;
}

BlockWriter::BlockWriter(nn::RoutineOp Routine, Tiles &Multiplier)
    : C(Routine.getLoc(), Routine.getOperation()),
      Func(C, Routine.getSymName(), Emitter::getPointerTypes(Routine)),
      Elements(C, Routine, Func.Pointers), Tile(Multiplier.shape()),
      Multiplier(Multiplier) {}

Matrix BlockWriter::reserve(int64_t Floats, Layout Strides) {
  int64_t Start = ScratchFloats;
  ScratchFloats += roundUp(Floats, FloatsPerCacheLine);
  return {Func.Scratch, C.index(Start), Strides};
}

Matrix BlockWriter::allocate(int64_t Rows, int64_t Columns) {
  int64_t Stride = roundUp(Columns, Tile.Width);
  return reserve(Rows * Stride, {Stride});
}

Matrix BlockWriter::allocatePanels(int64_t Rows, int64_t Columns) {
  // The gap keeps a row's panels out of one another's cache sets.
  int64_t Panel = Rows * Tile.columns() + FloatsPerCacheLine;
  return reserve(Panel * Span::count(Tile.columns(), Columns),
                 {Tile.columns(), 1, Panel});
}

Reg BlockWriter::load(const Matrix &From, Reg Row, const Place &Column) {
  return C.load(From.Pointer, Multiplier.offsetOf(From, Row, Column.Local),
                Column.Width);
}

void BlockWriter::store(const Matrix &To, Reg Row, const Place &Column,
                        Reg Numbers) {
  C.store(widen(Numbers, Column.Width), To.Pointer,
          Multiplier.offsetOf(To, Row, Column.Local));
}

static Place placeAt(IndexTable &Indices, const Span &Along, Reg Local) {
  return {Indices.variable(Along.Begin + Local, Along.Total), Local, 1};
}

void BlockWriter::forEach(const Span &Along,
                          function_ref<void(const Place &)> Visit) {
  C.loop(C.index(0), Along.Size.Actual, 1,
         [&](Reg Local) { Visit(placeAt(Elements.indices(), Along, Local)); });
}

Reg BlockWriter::fold(const Span &Along, Reg Initial,
                      function_ref<Reg(const Place &, Reg)> Visit) {
  auto Step = [&](Reg Local, const Regs &Carried) {
    return Regs{
        Visit(placeAt(Elements.indices(), Along, Local), Carried.front())};
  };
  return C.loop(C.index(0), Along.Size.Actual, 1, {Initial}, Step).front();
}

void BlockWriter::forVectors(const Span &Along, int64_t Width,
                             function_ref<void(const Place &)> Visit) {
  IndexTable &Indices = Elements.indices();
  int64_t Vectors = Along.Total / Width, Tail = Along.Total % Width;
  if (Vectors > 0) {
    Reg First = Along.Begin / Width;
    C.loop(C.index(0), Along.Size.Actual / Width, 1, [&](Reg Vector) {
      Index Start = Indices.variable(First + Vector, Vectors) * Width;
      Visit({Start + Indices.ramp(Width), Vector * Width, Width});
    });
  }
  if (Tail > 0) {
    C.when(compare(Along.End, Predicate::Eq, Along.Total), [&] {
      Visit({Indices.ramp(Tail) + Vectors * Width,
             C.index(Vectors * Width) - Along.Begin, Tail});
    });
  }
}

void BlockWriter::forLines(const Span &Along,
                           function_ref<void(const Index &)> Visit) {
  IndexTable &Indices = Elements.indices();
  int64_t Width = Tile.Width;
  if (Along.Total < Width)
    return;
  Reg First = Along.Begin / Width;
  C.loop(C.index(0), Along.Size.Actual / Width, FloatsPerCacheLine / Width,
         [&](Reg Vector) {
           Visit(Indices.variable(First + Vector, Along.Total / Width) * Width +
                 Indices.ramp(Width));
         });
}

void BlockWriter::forBlock(
    const Span &Rows, const Span &Columns,
    function_ref<void(const Place &, const Place &)> Visit) {
  forEach(Rows, [&](const Place &Row) {
    forVectors(Columns, [&](const Place &Column) { Visit(Row, Column); });
  });
}

int64_t BlockWriter::estimate(Value Source, Locator Locate, const Span &Rows,
                              const Span &Columns, int64_t Down,
                              int64_t Across) {
  int64_t Cost = Elements.estimate([&] {
    IndexTable &Indices = Elements.indices();
    Index Row = Indices.variable(Func.Begin, Rows.Total / Down) * Down;
    Index Column = Indices.variable(Func.End, Columns.Total / Across) * Across;
    Elements.emit(Source, Locate(Row + Indices.ramp(Down),
                                 Column + Indices.ramp(Across)));
  });
  return Cost * Tile.Width / (Down * Across);
}

/// A full vector that crosses seams, as between the pixels of an image with
/// three channels, is a gather. A narrower one may be a load. Where places take
/// long to find, as those of patches do, a wider one shares that work.
BlockWriter::Walk BlockWriter::chooseWalk(Value Source, Locator Locate,
                                          const Span &Rows, const Span &Columns,
                                          bool InPanels) {
  auto CostAt = [&](int64_t Width) {
    return estimate(Source, Locate, Rows, Columns, 1, Width);
  };
  int64_t Widest = std::min(Columns.Total, Tile.Width);
  Walk Best{Tile.Width, CostAt(Widest)};
  int64_t Grid =
      InPanels && Columns.Total > Tile.columns() ? Tile.columns() : 0;
  for (int64_t Size : Columns.Size.Possible)
    Grid = std::gcd(Grid, Size);
  auto Try = [&](int64_t Width) {
    if (Grid % Width == 0)
      if (int64_t Cost = CostAt(Width); Cost < Best.Cost)
        Best = {Width, Cost};
  };
  if (Best.Cost <= MostPlainCost)
    return Best;
  Try(2 * Tile.Width);
  Try(4 * Tile.Width);
  // No vector costs less than one element does.
  int64_t Single = CostAt(1);
  for (int64_t Width = Widest - 1; Width > 1 && Single < Best.Cost * Width;
       --Width)
    Try(Width);
  return Best;
}

/// Transposing takes about this many shuffles for each vector.
static int64_t countShuffles(TileShape Tile) {
  return llvm::Log2_64(Tile.Width);
}

bool BlockWriter::isColumnMajor(Value Source, Locator Locate, const Span &Rows,
                                const Span &Columns) {
  auto Swapped = [&](const Index &Down, const Index &Across) {
    return Locate(Across, Down);
  };
  const Span &Across = Rows, &Down = Columns;
  return Rows.Total > 1 &&
         chooseWalk(Source, Swapped, Down, Across, false).Cost +
                 countShuffles(Tile) <
             chooseWalk(Source, Locate, Rows, Columns, false).Cost;
}

bool BlockWriter::isPlain(Value Source, Locator Locate, const Span &Rows,
                          const Span &Columns) {
  return Columns.Total >= Tile.Width &&
         estimate(Source, Locate, Rows, Columns, 1, Tile.Width) <=
             MostPlainCost;
}

Matrix BlockWriter::from(const Matrix &Whole, Reg Row, Reg Column) const {
  return {Whole.Pointer, Multiplier.offsetOf(Whole, Row, Column),
          Whole.Strides};
}

/// Transposes a square of vectors, by swapping ever smaller blocks across the
/// diagonal.
static void transpose(Regs &Square) {
  int64_t Width = std::ssize(Square);
  for (int64_t Block = Width / 2; Block > 0; Block /= 2) {
    SmallVector<int64_t> Upper, Lower;
    for (int64_t Lane : llvm::seq(Width)) {
      bool Second = (Lane & Block) != 0;
      Upper.push_back(Second ? Width + Lane - Block : Lane);
      Lower.push_back(Second ? Width + Lane : Lane + Block);
    }
    for (int64_t Row : llvm::seq(Width)) {
      if ((Row & Block) != 0)
        continue;
      Reg Top = Square[Row], Bottom = Square[Row + Block];
      Square[Row] = permute(Top, Bottom, Upper);
      Square[Row + Block] = permute(Top, Bottom, Lower);
    }
  }
}

/// Fills \p Narrow up to \p Width with copies of its last element.
static Reg fillUp(Reg Narrow, int64_t Width) {
  if (Narrow.width() == 1 || Narrow.width() == Width)
    return widen(Narrow, Width);
  SmallVector<int64_t> Picks;
  for (int64_t Lane : llvm::seq(Width))
    Picks.push_back(std::min(Lane, Narrow.width() - 1));
  return permute(Narrow, Narrow, Picks);
}

void BlockWriter::pack(const Matrix &To, Value Source, Locator Locate,
                       const Span &Rows, const Span &Columns) {
  Walk ByRows =
      chooseWalk(Source, Locate, Rows, Columns, To.Strides.Panel != 0);
  if (Rows.Total < Tile.Width ||
      ByRows.Cost <= estimate(Source, Locate, Rows, Columns, Tile.Width, 1) +
                         countShuffles(Tile))
    return forEach(Rows, [&](const Place &Row) {
      forVectors(Columns, ByRows.Width, [&](const Place &Column) {
        store(To, Row.Local, Column,
              Elements.emit(Source, Locate(Row.Global, Column.Global)));
      });
    });

  IndexTable &Indices = Elements.indices();
  forVectors(Columns, [&](const Place &Column) {
    Index First = Column.Global + Indices.ramp(Column.Width) * -1;
    forVectors(Rows, [&](const Place &Row) {
      Regs Square;
      for (int64_t Lane : llvm::seq(Tile.Width)) {
        Index At = Locate(Row.Global, First + std::min(Lane, Column.Width - 1));
        Square.push_back(fillUp(Elements.emit(Source, At), Tile.Width));
      }
      transpose(Square);
      for (int64_t Lane : llvm::seq(Row.Width))
        store(To, Row.Local + Lane, {First, Column.Local, Tile.Width},
              Square[Lane]);
    });
  });
}

void BlockWriter::multiply(const Matrix &To, const Matrix &Lhs,
                           const Matrix &Rhs, const Span &Rows,
                           const Span &Columns, const Span &Depth,
                           Reg Accumulate) {
  Multiplier.multiply(To, Lhs, Rhs, Rows.Size, Columns.Size, Depth.Size.Actual,
                      Accumulate);
}

void BlockWriter::finish(int64_t Groups, int64_t Grain, double Work) {
  Grain =
      Work < LeastSharedWork ? Groups : std::min(Grain, Span::count(2, Groups));
  LaunchFacts{Groups, Grain, ScratchFloats * int64_t{sizeof(float)}}.attachTo(
      Func.Op);
}

} // namespace ingot::cpu
