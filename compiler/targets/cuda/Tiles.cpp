#include "compiler/targets/cuda/Tiles.h"

#include "compiler/codegen/Arithmetic.h"
#include "compiler/codegen/Dialects.h"

using namespace mlir;

namespace ingot::cuda {

/// Adjacent lanes take adjacent chunks. A lane keeps to one column, so that its
/// addresses differ by constants.
void Tile::forChunks(
    IndexTable &Indices, Reg Lane,
    function_ref<void(SharedAddress, const Index &, const Index &)> Visit)
    const {
  auto Across = static_cast<int64_t>(llvm::PowerOf2Ceil(chunks()));
  int64_t Down = std::min(BlockLanes / Across, Rows);
  Reg Row = Lane / Across, Chunk = Lane % Across;
  Indices.whenBelow(Indices.variable(Row, BlockLanes / Across), Down, [&] {
    Indices.whenBelow(Indices.variable(Chunk, Across), chunks(), [&] {
      SharedAddress First = Start + (Row * pitch() + Chunk * ChunkBytes);
      Index Own = Indices.variable(Chunk, chunks()) * ChunkColumns +
                  Indices.ramp(ChunkColumns);
      for (int64_t Top = 0; Top < Rows; Top += Down)
        Visit(First + Top * pitch(), Indices.variable(Row, Down) + Top, Own);
    });
  });
}

/// A choice between whole chunks becomes a branch, so that a load on either
/// side can still go past the registers.
void copyChunk(Reg Elements, Type Half, SharedAddress To) {
  auto Choice = Elements.getDefiningOp<arith::SelectOp>();
  auto Repeated =
      Choice ? Choice.getCondition().getDefiningOp<vector::BroadcastOp>()
             : nullptr;
  if (!Repeated)
    return To.startCopy(toStored(Elements, Half));
  Code &C = Elements.code();
  auto Copy = [&](Value Side) {
    copyChunk(C(Side), Half, To);
    return Regs();
  };
  C.branch(C(Repeated.getSource()),
           std::bind_front(Copy, Choice.getTrueValue()),
           std::bind_front(Copy, Choice.getFalseValue()));
}

} // namespace ingot::cuda
