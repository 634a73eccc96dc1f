#include "compiler/targets/cpu/Operand.h"

#include "compiler/analysis/Views.h"
#include "compiler/targets/cpu/BlockSizes.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cpu {

Operand::Operand(BlockWriter &Out, const Products &All, bool IsLeft)
    : Out(Out), All(All), IsLeft(IsLeft), Source(IsLeft ? All.Lhs : All.Rhs) {
  using enum Products::Grouped;
  if (All.By == Depth || (All.By == Rows && IsLeft))
    return;
  int64_t Height = shapeOf(Source).drop_back().back(),
          Width = shapeOf(Source).back();
  std::optional<View> Seen = View::of(Source).reshape(
      {countOf(Source) / (Height * Width), Height, Width});
  if (!Seen || !isa<BlockArgument>(Seen->Base) || !elementOf(Source).isF32())
    return;
  Pointer = Out.Elements.getStorage(Seen->Base);
  Offset = Seen->Offset;
  BatchStride = Seen->Strides[0];
  Strides = {Seen->Strides[1], Seen->Strides[2]};
}

Matrix Operand::inPlace(const Patch &Part) {
  Reg First = Out.Elements.indices().compute(Part.Batch * BatchStride + Offset);
  return Out.from({Pointer, First, *Strides}, Part.Rows.Begin,
                  Part.Columns.Begin);
}

void Operand::pack(const Matrix &To, const Patch &Part) {
  Out.pack(To, Source, std::bind_front(&Operand::locate, this, Part.Batch),
           Part.Rows, Part.Columns);
}

Operand::Walk Operand::chooseWalk(const Patch &Part) {
  auto Locate = std::bind_front(&Operand::locate, this, Part.Batch);
  if (!Out.isColumnMajor(Source, Locate, Part.Rows, Part.Columns))
    return {Part.Rows, Part.Columns, Locate, false};
  return {Part.Columns, Part.Rows,
          [=](const Index &Down, const Index &Across) {
            return Locate(Across, Down);
          },
          true};
}

Matrix Operand::packForLeft(const Patch &Part, int64_t Rows, int64_t Columns) {
  if (Strides) {
    // The gap keeps the rows out of one another's cache sets.
    Matrix Packed = Out.allocate(Rows, Columns + FloatsPerCacheLine);
    pack(Packed, Part);
    return Packed;
  }
  Walk Best = chooseWalk(Part);
  Matrix Packed = Best.Transposed ? Out.allocate(Columns, Rows)
                                  : Out.allocate(Rows, Columns);
  Out.pack(Packed, Source, Best.Locate, Best.Outer, Best.Inner);
  return Best.Transposed ? Packed.transposed() : Packed;
}

void Operand::prefetch(const Patch &Part, Reg Number, Reg Pieces) {
  Walk Best = chooseWalk(Part);
  if (!Out.isPlain(Source, Best.Locate, Best.Outer, Best.Inner))
    return;
  Reg Size = Best.Outer.Size.Actual, Each = (Size + Pieces - 1) / Pieces;
  Reg First = Number * Each;
  Out.C.loop(First, minimum(First + Each, Size), 1, [&](Reg Line) {
    Index At = Out.Elements.indices().variable(Best.Outer.Begin + Line,
                                               Best.Outer.Total);
    Out.forLines(Best.Inner, [&](const Index &Across) {
      Out.Elements.prefetch(Source, Best.Locate(At, Across));
    });
  });
}

} // namespace ingot::cpu
