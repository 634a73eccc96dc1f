/// \file
/// Runs the work on a matmul with very wide rows a few rows at a time.

#include "compiler/graph/Passes.h"
#include "compiler/graph/RowRegion.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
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
  int64_t Rows = shapeOf(Matmul)[0], Columns = shapeOf(Matmul)[1];
  int64_t Depth = shapeOf(Matmul.getLhs())[1];
  // Each chunk reads the whole weight and adds to its whole gradient. So it
  // takes enough rows to pay for that, and fewer would save little beside them.
  int64_t Efficient =
      std::max(static_cast<int64_t>(static_cast<double>(Depth) * RowsPerDepth),
               std::min<int64_t>(Rows / 8, 128));
  int64_t Least = std::max({IdealBytes / (Columns * 4), Efficient, int64_t{1}});
  return llvm::divideCeilSigned(Rows, std::max<int64_t>(Rows / Least, 1));
}

namespace {

/// Copies a region for one run of its rows. Every tensor with rows is seen with
/// them along one leading axis.
class Chunk {
public:
  /// It has the first \p Rows, unless there are \p Indices.
  Chunk(nn::Builder &B, const RowRegion &Region, int64_t Rows,
        Value Indices = {})
      : B(B), Region(Region), Rows(Rows), Indices(Indices) {}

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
  int64_t Depth = shapeOf(Region.ops().front()->getOperand(0)).back();
  Value Part;
  if (auto Constant = dyn_cast<ConstantOp>(Op)) {
    Part = B.resize(Constant, Sizes);
  } else if (isa<BroadcastOp>(Op) &&
             countOf(shapeOf(Op->getOperand(0)).drop_back(Sizes.size() - 1)) ==
                 1) {
    Value Row = Op->getOperand(0);
    Part = B.broadcast(B.reshape(Row, shapeOf(Row).take_back(Sizes.size() - 1)),
                       Sizes);
  } else if (countOf(Sizes) > Rows * Depth && isa<Inlinable>(Op) &&
             Region.isRowWise(Op)) {
    Part = copyRowWise(Op);
  } else {
    Sizes.front() = Region.rows();
    Value All = B.reshape(Whole, Sizes);
    Part = Indices ? B.make<GatherOp>(All, Indices) : B.slice(All, 0, 0, Rows);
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
  if (auto Flip = dyn_cast<TransposeOp>(Op))
    return B.transpose(
        take(First),
        llvm::map_to_vector(
            Flip.getPermutation().drop_front(Shift),
            [&](int64_t Axis) { return std::max<int64_t>(Axis - Shift, 0); }));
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
  auto Operands = llvm::map_to_vector(Op->getOpOperands(), [&](OpOperand &Use) {
    return Region.hasRows(Use) ? take(Use.get()) : Use.get();
  });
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

/// Runs \p Rows, and gives its part of each value that leaves \p Region.
static llvm::MapVector<Value, Value> run(nn::Builder &B,
                                         const RowRegion &Region, Chunk Rows) {
  llvm::MapVector<Value, Value> Parts;
  for (Operation *Op : Region.ops()) {
    Value Part = Rows.copy(Op);
    if (!Region.isUsedOutside(Op))
      continue;
    // A sum grows in the layout in which it is needed, and so in place.
    TransposeOp Flip = Region.sums(Op) ? findTranspose(Op) : TransposeOp();
    Parts[(Flip ? Flip : Op)->getResult(0)] = Flip ? B.transpose(Part) : Part;
  }
  return Parts;
}

/// Transposes stay outermost, where a loop takes them in.
static Value roundTo(nn::Builder &B, Value V, Type Half) {
  if (auto Flip = V.getDefiningOp<TransposeOp>())
    return B.transpose(roundTo(B, Flip.getInput(), Half),
                       Flip.getPermutation());
  return B.convert(B.convert(V, Half), elementOf(V));
}

/// Rounds the weights of a 16-bit matmul before the chunks, which share them.
static void roundWeights(const RowRegion &Region) {
  for (auto Matmul : llvm::map_range(Region.ops(), llvm::DynCastTo<MatmulOp>)) {
    if (!Matmul || Region.sums(Matmul))
      continue;
    nn::Builder B(Matmul.getLoc(), Matmul.getOperation());
    if (Type Half = getHalfType(Matmul.getPrecision(), B.getContext()))
      Matmul.getRhsMutable().assign(roundTo(B, Matmul.getRhs(), Half));
  }
}

/// The first chunk has the odd rows, and starts the sums. A loop runs the rest.
static void split(const RowRegion &Region, int64_t ChunkRows) {
  ArrayRef<Operation *> Ops = Region.ops();
  nn::Builder B(Ops.front()->getLoc(), Ops.back()->getContext());
  B.setInsertionPointAfter(Ops.back());
  int64_t Turns = (Region.rows() - 1) / ChunkRows;
  int64_t Odd = Region.rows() - Turns * ChunkRows;
  Type Index = getIndexTypeFor(Region.rows(), B.getContext());
  Value Rows = B.iota({Turns, ChunkRows}, Index) + static_cast<double>(Odd);
  LoopBuilder Each(B.getLoc(), Turns, /*Reverse=*/false, /*Lean=*/true);
  auto Firsts = run(B, Region, {B, Region, Odd});
  auto Others = run(Each, Region, {Each, Region, ChunkRows, Each.take(Rows)});
  auto IsSum = [&](Value Whole) {
    Operation *Op = Whole.getDefiningOp();
    return !llvm::is_contained(Ops, Op) || Region.sums(Op);
  };
  for (auto &[Whole, Own] : Others) {
    Each.setLoc(Whole.getLoc());
    if (!IsSum(Whole)) {
      Each.stack(Own);
      continue;
    }
    Expr Sum = Each.carry(Firsts[Whole]);
    Each.setNext(Sum, Sum + Own);
    Own = Sum;
  }
  Each.finish(B);
  for (auto &[Whole, Own] : Others) {
    B.setLoc(Whole.getLoc());
    Shape Sizes(shapeOf(Own));
    if (!IsSum(Whole))
      Sizes.front() *= Turns;
    Own = B.reshape(
        IsSum(Whole)
            ? Each.getLast(Own)
            : B.concat({Firsts[Whole], B.reshape(Each.getStacked(Own), Sizes)},
                       0),
        shapeOf(Whole));
  }
  makeWay(B, Region);
  for (auto [Whole, Joined] : Others)
    Whole.replaceAllUsesWith(Joined);
}

static void chunk(Block &Graph, int64_t IdealBytes, double RowsPerDepth) {
  bool Explains = isInStep(Graph.getParentOp());
  for (MatmulOp Matmul : findLogits(Graph)) {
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
    roundWeights(Region);
    split(Region, ChunkRows);
    if (Explains)
      Remark.decided(Matmul.getLoc(),
                     "the {0} rows of {1} logits, with their loss and "
                     "gradients, are computed {2} at a time",
                     Rows, shapeOf(Matmul)[1], ChunkRows);
  }
  eraseDeadOps(Graph.getParentOp());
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
    for (Block *Graph : listGraphs(getOperation()))
      chunk(*Graph, ChunkBytes, Rows);
  }
};
} // namespace

} // namespace ingot
