#include "compiler/targets/cpu/Tiles.h"

#include "compiler/codegen/Functions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot::cpu {

Reg Tiles::offsetOf(const Matrix &In, Reg Row, Reg Column) const {
  Reg Start = In.fromRow(Row).Start;
  if (In.Strides.Panel == 0)
    return Start + Column * In.Strides.Column;
  return Start + Column / Shape.columns() * In.Strides.Panel +
         Column % Shape.columns();
}

/// Each call sums from zero and then adds to memory, so rounding error grows
/// with the depth of a block and not of the whole product.
const std::string &Tiles::getFunction(const Signature &Tile, Type Pointer) {
  std::string &Name = Functions[Tile];
  if (!Name.empty())
    return Name;
  int64_t Width = Shape.Width;
  Name = llvm::formatv("tile_{0}x{1}_{2}", Tile.Rows, Tile.Vectors * Width,
                       Functions.size());
  Code C(Module.getLoc(), Module.getBody(), Module.getBody()->end());
  Type I64 = C.getI64Type();
  Block *Body = beginFunction(
      C, Name, {Pointer, I64, Pointer, I64, Pointer, I64, I64, C.getI1Type()});
  auto Argument = [&](unsigned Number) { return C(Body->getArgument(Number)); };
  Value ToBase = Argument(0), LhsBase = Argument(2), RhsBase = Argument(4);
  Reg To = Argument(1), Lhs = Argument(3), Rhs = Argument(5);

  auto AddProducts = [&](Reg Depth, const Regs &Old) {
    Reg Left = Lhs + Depth * Tile.LhsDepth, Right = Rhs + Depth * Tile.RhsDepth;
    Regs Across, New;
    for (int64_t Vector : llvm::seq(Tile.Vectors))
      Across.push_back(C.load(RhsBase, Right + Vector * Width, Width));
    for (int64_t Row : llvm::seq(Tile.Rows)) {
      Reg Factor = widen(C.load(LhsBase, Left + Row * Tile.LhsRow, 1), Width);
      for (Reg Vector : Across)
        New.push_back(multiplyAdd(Factor, Vector, Old[New.size()]));
    }
    return New;
  };
  Regs Sums(Tile.Rows * Tile.Vectors, widen(C.real(0), Width));
  Reg Depth = Argument(6), Done = C.index(0);
  // The loop's own instructions count where two threads share a core. Small
  // tiles do too little of the work to repay a longer compilation.
  constexpr int64_t Unrolled = 4;
  if (2 * Tile.Rows * Tile.Vectors >= Shape.Rows * Shape.Vectors) {
    Done = Depth - Depth % Unrolled;
    Sums = C.loop(C.index(0), Done, Unrolled, Sums,
                  [&](Reg First, const Regs &Old) {
                    Regs Now = Old;
                    for (int64_t Step : llvm::seq(Unrolled))
                      Now = AddProducts(First + Step, Now);
                    return Now;
                  });
  }
  Sums = C.loop(Done, Depth, 1, Sums, AddProducts);

  auto StoreAll = [&](bool Accumulate) {
    for (int64_t Number : llvm::seq(Tile.Rows * Tile.Vectors)) {
      Reg At = To + (Number / Tile.Vectors * Tile.ToRow +
                     Number % Tile.Vectors * Width);
      Reg Sum = Sums[Number];
      C.store(Accumulate ? Sum + C.load(ToBase, At, Width) : Sum, ToBase, At);
    }
    return Regs();
  };
  C.branch(
      Argument(7), [&] { return StoreAll(true); },
      [&] { return StoreAll(false); });
  return Name;
}

/// Covers \p Whole with pieces of \p Size and at most one smaller, whose start
/// and size it passes to \p Visit.
static void cover(const Extent &Whole, int64_t Size,
                  function_ref<void(Reg, int64_t)> Visit) {
  Code &C = Whole.Actual.code();
  Reg Rest = Whole.Actual % Size, Covered = Whole.Actual - Rest;
  if (*Whole.Possible.rbegin() >= Size)
    C.loop(C.index(0), Covered, Size, [&](Reg Start) { Visit(Start, Size); });
  std::set<int64_t> Rests;
  for (int64_t Possible : Whole.Possible)
    if (int64_t Known = Possible % Size;
        Known != 0 && Rests.insert(Known).second)
      C.when(compare(Rest, Predicate::Eq, Known),
             [&] { Visit(Covered, Known); });
}

void Tiles::multiply(const Matrix &To, const Matrix &Lhs, const Matrix &Rhs,
                     const Extent &Rows, const Extent &Columns, Reg Depth,
                     Reg Accumulate) {
  assert(To.Strides.Column == 1 && Rhs.Strides.Column == 1 &&
         Lhs.Strides.Panel == 0 && "a tile loads and stores whole vectors");
  Code &C = Depth.code();
  Extent Vectors{(Columns.Actual + (Shape.Width - 1)) / Shape.Width, {}};
  for (int64_t Possible : Columns.Possible)
    Vectors.Possible.insert(llvm::divideCeilSigned(Possible, Shape.Width));

  // A few rows on the left stay in the first cache while the right streams by.
  cover(Rows, Shape.Rows, [&](Reg Row, int64_t Height) {
    cover(Vectors, Shape.Vectors, [&](Reg Vector, int64_t Across) {
      Reg Column = Vector * Shape.Width;
      Signature Tile{Height,
                     Across,
                     To.Strides.Row,
                     Lhs.Strides.Row,
                     Lhs.Strides.Column,
                     Rhs.Strides.Row};
      callFunction(C, getFunction(Tile, To.Pointer.getType()),
                   {To.Pointer, offsetOf(To, Row, Column), Lhs.Pointer,
                    Lhs.fromRow(Row).Start, Rhs.Pointer,
                    offsetOf(Rhs, C.index(0), Column), Depth, Accumulate});
    });
  });
}

} // namespace ingot::cpu
