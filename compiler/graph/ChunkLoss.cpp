/// \file
/// Runs the work on a matmul with very wide rows a few rows at a time.

#include "compiler/graph/Passes.h"
#include "compiler/graph/RowRegion.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_CHUNKLOSSPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("chunk-loss");

/// The rows of one chunk, or all of them if chunks are not worth having.
static int64_t chooseChunkRows(MatmulOp Matmul, int64_t IdealBytes,
                               double RowsPerDepth) {
  // Chunks are unrolled, so their number bounds the time to compile.
  constexpr int64_t MostChunks = 32;
  int64_t Rows = shapeOf(Matmul)[0], Columns = shapeOf(Matmul)[1];
  int64_t Depth = shapeOf(Matmul.getLhs())[1];
  // Each chunk reads the whole weight and adds to its whole gradient. So it
  // takes enough rows to pay for that, and fewer would save little beside them.
  int64_t Efficient =
      std::max(static_cast<int64_t>(static_cast<double>(Depth) * RowsPerDepth),
               std::min<int64_t>(Rows / 8, 128));
  int64_t Least = std::max({IdealBytes / (Columns * 4), Efficient,
                            llvm::divideCeilSigned(Rows, MostChunks)});
  return llvm::divideCeilSigned(Rows, std::max<int64_t>(Rows / Least, 1));
}

namespace {

/// Copies a region for one run of its rows. Every tensor with rows is seen with
/// them along one leading axis.
class Chunk {
public:
  Chunk(nn::Builder &B, const RowRegion &Region, int64_t Start, int64_t Rows);

  /// Gives what \p Op, of the region, makes of these rows.
  Value copy(Operation *Op);

private:
  Shape narrow(Value Whole) const;
  Value take(Value Whole);
  Value copyRowWise(Operation *Op);
  Value copyShape(Operation *Op);

  nn::Builder &B;
  const RowRegion &Region;
  int64_t Rows;
  Value Indices;
  IRMapping Taken;
};

} // namespace

/// The start is data, so that all chunks of one size share their kernels.
Chunk::Chunk(nn::Builder &B, const RowRegion &Region, int64_t Start,
             int64_t Rows)
    : B(B), Region(Region), Rows(Rows) {
  Type I64 = B.getI64Type();
  Indices = B.iota(Rows, I64) +
            B.make<DataOp>(DenseElementsAttr::get(
                RankedTensorType::get({}, I64), APInt(64, Start)));
}

Shape Chunk::narrow(Value Whole) const {
  Shape Sizes{Rows};
  llvm::append_range(Sizes, Region.getRowShape(Whole));
  return Sizes;
}

/// Wide values from outside are rebuilt from narrow ones where they can be, so
/// that they too never exist whole.
Value Chunk::take(Value Whole) {
  if (Value Known = Taken.lookupOrNull(Whole))
    return Known;
  Operation *Op = Whole.getDefiningOp();
  Shape Sizes = narrow(Whole);
  Value Part;
  if (auto Constant = dyn_cast<ConstantOp>(Op)) {
    Part = B.resize(Constant, Sizes);
  } else if (isa<BroadcastOp>(Op) &&
             countOf(shapeOf(Op->getOperand(0)).drop_back(Sizes.size() - 1)) ==
                 1) {
    Value Row = Op->getOperand(0);
    Part = B.broadcast(B.reshape(Row, shapeOf(Row).take_back(Sizes.size() - 1)),
                       Sizes);
  } else if (countOf(Sizes) > Rows && isa<Inlinable>(Op) &&
             Region.isRowWise(Op)) {
    Part = copyRowWise(Op);
  } else {
    Sizes.front() = Region.rows();
    Part = B.make<GatherOp>(B.reshape(Whole, Sizes), Indices);
  }
  Taken.map(Whole, Part);
  return Part;
}

/// Null unless \p Op names axes, whose numbers change.
Value Chunk::copyShape(Operation *Op) {
  Value First = Op->getOperand(0);
  int64_t Shift = rankOf(First) - std::ssize(narrow(First));
  if (isa<ReshapeOp>(Op))
    return B.reshape(take(First), narrow(Op->getResult(0)));
  if (auto Slice = dyn_cast<SliceOp>(Op))
    return B.slice(take(First), Slice.getAxis() - Shift, Slice.getStart(),
                   Slice.getSize(), Slice.getStride());
  if (auto Concat = dyn_cast<ConcatOp>(Op))
    return B.concat(llvm::map_to_vector(Op->getOperands(),
                                        [&](Value V) { return take(V); }),
                    Concat.getAxis() - Shift);
  auto Reduce = dyn_cast<ReduceOp>(Op);
  if (!Reduce)
    return {};
  Shape Axes;
  for (int64_t Axis : Reduce.getAxes())
    if (Axes.empty() || Axis - Shift > 0)
      Axes.push_back(std::max<int64_t>(Axis - Shift, 0));
  return B.reduce(Reduce.getKind(), take(First), Axes);
}

Value Chunk::copyRowWise(Operation *Op) {
  if (Value Shaped = copyShape(Op))
    return Shaped;
  SmallVector<Value> Operands(Op->getOperands());
  for (Value &Operand :
       MutableArrayRef(Operands).drop_back(isa<MatmulOp>(Op) ? 1 : 0))
    Operand = take(Operand);
  Value Whole = Op->getResult(0);
  return B.cloneOn(Op, Operands, typeOf(Whole).clone(narrow(Whole)));
}

Value Chunk::copy(Operation *Op) {
  B.setLoc(Op->getLoc());
  Value Whole = Op->getResult(0);
  if (!Region.sums(Op)) {
    Value Part = copyRowWise(Op);
    Taken.map(Whole, Part);
    return Part;
  }
  if (isa<ReduceOp>(Op))
    return B.reshape(copyShape(Op), shapeOf(Whole));
  Value Lhs = B.transpose(take(B.transpose(Op->getOperand(0))));
  Value Rhs = take(Op->getOperand(1));
  return B.cloneOn(Op, {Lhs, Rhs}, Whole.getType());
}

/// The transpose that is all that the matmul \p Op is for.
static TransposeOp findTranspose(Operation *Op) {
  return isa<MatmulOp>(Op) && Op->hasOneUse()
             ? dyn_cast<TransposeOp>(*Op->user_begin())
             : TransposeOp();
}

/// Moves what waits for \p Region, and stands amid it, to \p B's place.
static void makeWay(nn::Builder &B, const RowRegion &Region) {
  Operation *Last = Region.ops().back();
  for (Operation *Op : Region.findWaiting())
    if (Op->isBeforeInBlock(Last))
      Op->moveBefore(Last->getBlock(), B.getInsertionPoint());
}

static void split(const RowRegion &Region, int64_t ChunkRows) {
  ArrayRef<Operation *> Ops = Region.ops();
  nn::Builder B(Ops.front()->getLoc(), Ops.back()->getContext());
  B.setInsertionPointAfter(Ops.back());
  llvm::MapVector<Value, SmallVector<Value>> Parts;
  for (int64_t Start = 0; Start < Region.rows(); Start += ChunkRows) {
    Chunk Rows(B, Region, Start, std::min(ChunkRows, Region.rows() - Start));
    for (Operation *Op : Ops) {
      Value Part = Rows.copy(Op);
      if (!Region.isUsedOutside(Op))
        continue;
      // A sum grows in the layout in which it is needed, and so in place.
      TransposeOp Flip = Region.sums(Op) ? findTranspose(Op) : TransposeOp();
      if (Flip)
        Part = B.transpose(Part);
      SmallVector<Value> &SoFar = Parts[(Flip ? Flip : Op)->getResult(0)];
      if (Region.sums(Op) && !SoFar.empty())
        Part = B(SoFar.pop_back_val()) + Part;
      SoFar.push_back(Part);
    }
  }
  SmallVector<Value> Joined;
  for (auto &[Whole, Pieces] : Parts) {
    B.setLoc(Whole.getLoc());
    Joined.push_back(
        B.reshape(Pieces.size() == 1 ? Pieces.front() : B.concat(Pieces, 0),
                  shapeOf(Whole)));
  }
  makeWay(B, Region);
  for (auto [Entry, New] : llvm::zip_equal(Parts, Joined))
    Entry.first.replaceAllUsesWith(New);
}

static void chunk(EntryOp Entry, int64_t IdealBytes, double RowsPerDepth) {
  bool Explains = Entry.getKind() == EntryKind::Train;
  for (MatmulOp Matmul : findLogits(*Entry.getBody())) {
    if (rankOf(Matmul) != 2)
      continue;
    int64_t Rows = shapeOf(Matmul)[0];
    int64_t ChunkRows = chooseChunkRows(Matmul, IdealBytes, RowsPerDepth);
    if (ChunkRows == Rows) {
      if (Explains)
        Remark.missed(
            Matmul.getLoc(),
            "the logits exist whole, since they are too few for chunks to pay");
      continue;
    }
    RowRegion Region(Matmul);
    if (Operation *Obstacle = Region.getObstacle()) {
      if (Explains)
        Remark.declined(Obstacle->getLoc(),
                        "the logits exist whole, because this does not work on "
                        "them row by row");
      continue;
    }
    split(Region, ChunkRows);
    if (Explains)
      Remark.decided(Matmul.getLoc(),
                     "the {0} rows of {1} logits, with their loss and "
                     "gradients, are computed {2} at a time",
                     Rows, shapeOf(Matmul)[1], ChunkRows);
  }
  eraseDeadOps(Entry);
}

namespace {
struct ChunkLoss : impl::ChunkLossPassBase<ChunkLoss> {
  using Base::Base;

  void runOnOperation() override {
    // Where memory is short, it is worth more than passes over the weight.
    constexpr double MostWhenLean = 2;
    auto Settings = exec::SettingsOp::of(getOperation());
    double Rows = RowsPerDepth;
    if (Settings && Settings.getLeanWorkspace())
      Rows = std::min(Rows, MostWhenLean);
    for (auto Entry : getOperation().getOps<EntryOp>())
      chunk(Entry, ChunkBytes, Rows);
  }
};
} // namespace

} // namespace ingot
