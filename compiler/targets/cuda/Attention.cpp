/// \file
/// Attention and its gradient on tensor cores, after FlashAttention-2. The
/// forward pass keeps a running softmax, and the backward pass recomputes the
/// weights from the log-sum-exp. Exponents count in powers of two.

#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/FlashLoop.h"
#include "compiler/targets/cuda/FmaAttention.h"
#include "compiler/targets/cuda/Passes.h"
#include "compiler/targets/cuda/SelectAttention.h"

#include <numbers>

using namespace mlir;
using namespace ingot::nn;
using namespace ingot::cuda;
using std::numbers::ln2;
using std::numbers::log2e;

namespace ingot {

#define GEN_PASS_DEF_CUDAATTENTIONPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("cuda-attention");

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

static int64_t sizeOf(Value Tensor) { return shapeOf(Tensor)[3]; }

/// 2 to the power of \p Score, scaled, plus \p Shift.
static Reg weigh(const FlashLoop &Block, Reg Score, Reg Shift) {
  Reg Scale = Score.code().real(Block.lateScale() * log2e);
  return powerOfTwo(fusedMultiplyAdd(Score, Scale, Shift));
}

static void emitForward(Code &C, FlashLoop &Block, AttentionOp Op) {
  const Warp &Lanes = Block.warp();
  Fragment Sums = Lanes.zeros(sizeOf(Op.getValue()));
  // The greatest exponent so far, and this lane's part of the weights' total.
  Fragment Greatest(Sums.Rows, Regs(Sums.Rows, C.real(MinusInfinity)));
  Fragment Total(Sums.Rows, Regs(Sums.Rows, C.real(0)));

  Block.run({&Sums, &Greatest, &Total}, [&](const FlashLoop::Step &Now) {
    ScoreTile Tile = Block.computeScores(Now);
    Fragment Scores = Tile.values();
    Regs Shifts, Shrinks;
    for (int64_t Row : llvm::seq(Scores.Rows)) {
      // A NaN that this passes over still reaches the total.
      Reg Best = Scores.at(Row, 0);
      for (int64_t Column : llvm::seq<int64_t>(1, Scores.columns()))
        Best = greater(Best, Scores.at(Row, Column));
      Reg Old = Greatest.at(Row, 0);
      Reg New = greater(Old, Warp::combineRow(Best, greater) *
                                 (Block.lateScale() * log2e));
      Shifts.push_back(choose(compare(New, Predicate::Ne, MinusInfinity),
                              C.make<arith::NegFOp>(New), 0));
      Shrinks.push_back(powerOfTwo(Old + Shifts.back()));
      Greatest.at(Row, 0) = New;
    }
    auto Shrink = [&](Reg X, int64_t Row, int64_t) { return X * Shrinks[Row]; };
    Sums.update(Shrink);
    Total.update(Shrink);
    Scores.update([&](Reg Score, int64_t Row, int64_t) {
      Reg Weight = weigh(Block, Score, Shifts[Row]);
      Total.at(Row, 0) = Total.at(Row, 0) + Weight;
      return Weight;
    });
    Lanes.multiplyAdd(Lanes.roundToPairs(Tile.drop(Scores)), Now.Tiles[1],
                      Sums);
  });

  Regs Factors, LogSumExps;
  for (int64_t Row : llvm::seq(Sums.Rows)) {
    Reg Sum = Warp::combineRow(Total.at(Row, 0), std::plus()),
        Any = compare(Sum, Predicate::Ne, 0);
    Factors.push_back(choose(Any, C.real(1) / Sum, 0));
    LogSumExps.push_back(
        choose(Any, Greatest.at(Row, 0) * ln2 + logarithm(Sum), 0));
  }
  Sums.update([&](Reg X, int64_t Row, int64_t) { return X * Factors[Row]; });
  Block.store(Op.getResult(), Sums);
  Block.storeRows(Op.getLogSumExp(), LogSumExps);
}

/// Stores the gradient of operand \p Which, times \p Factor.
static void storeGradient(Emitter &Elements, FlashLoop &Block,
                          AttentionGradOp Op, unsigned Which, Fragment Sums,
                          double Factor) {
  Sums.update([&](Reg X, int64_t, int64_t) { return X * Factor; });
  Block.store(Op->getResult(Op.getPacked() ? 0 : Which), Sums,
              [&](const Index &At) {
                return placeGradient(Elements.indices(), Op, Which, At).second;
              });
}

static Regs toShifts(Regs LogSumExps) {
  for (Reg &Each : LogSumExps)
    Each = Each * -log2e;
  return LogSumExps;
}

/// Scores lie queries by keys.
static void emitByQueries(Emitter &Elements, FlashLoop &Block,
                          AttentionGradOp Op) {
  const Warp &Lanes = Block.warp();
  Regs Shifts = toShifts(Block.loadRows(Op.getLogSumExp())),
       Deltas = Block.loadRows(Op.getDelta());
  Fragment ByQuery = Lanes.zeros(sizeOf(Op.getQuery()));
  Block.run({&ByQuery}, [&](const FlashLoop::Step &Now) {
    ScoreTile Tile = Block.computeScores(Now);
    Fragment Slopes = Lanes.multiplyTransposed(Block.owned(1), Now.Tiles[1]);
    Slopes.update([&](Reg ByWeight, int64_t Row, int64_t Column) {
      const Score &Own = Tile.at(Row, Column);
      return Own.pullBack(weigh(Block, Own.Value, Shifts[Row]), ByWeight,
                          Deltas[Row]);
    });
    Lanes.multiplyAdd(Lanes.roundToPairs(Slopes), Now.Tiles[0], ByQuery);
  });
  storeGradient(Elements, Block, Op, 0, ByQuery,
                Op.getScale().convertToDouble());
}

/// Scores lie keys by queries, so that no fragment needs transposing.
static void emitByKeys(Emitter &Elements, FlashLoop &Block,
                       AttentionGradOp Op) {
  const Warp &Lanes = Block.warp();
  Fragment ByKey = Lanes.zeros(sizeOf(Op.getKey())),
           ByValue = Lanes.zeros(sizeOf(Op.getValue()));
  Block.run({&ByKey, &ByValue}, [&](const FlashLoop::Step &Now) {
    ScoreTile Tile = Block.computeScores(Now);
    Fragment Weights = Tile.values();
    Regs Shifts = toShifts(Block.loadColumns(Now.Statistics[0]));
    Weights.update([&](Reg Score, int64_t, int64_t Column) {
      return weigh(Block, Score, Shifts[Column]);
    });
    Fragment Slopes = Lanes.multiplyTransposed(Block.owned(1), Now.Tiles[1]);
    Regs Deltas = Block.loadColumns(Now.Statistics[1]);
    Slopes.update([&](Reg ByWeight, int64_t Row, int64_t Column) {
      return Tile.at(Row, Column)
          .pullBack(Weights.at(Row, Column), ByWeight, Deltas[Column]);
    });
    Lanes.multiplyAdd(Lanes.roundToPairs(Tile.drop(Weights)), Now.Tiles[1],
                      ByValue);
    Lanes.multiplyAdd(Lanes.roundToPairs(Slopes), Now.Tiles[0], ByKey);
  });
  storeGradient(Elements, Block, Op, 1, ByKey, Op.getScale().convertToDouble());
  storeGradient(Elements, Block, Op, 2, ByValue, 1);
}

// Each of these two gives the number of blocks for one head of the key. Those
// are adjacent, so that they find the head's tensors in the cache.

static int64_t emit(Emitter &Elements, kernel::FuncOp Func, AttentionOp Op,
                    int64_t MostShared) {
  Code &C = Elements.code();
  FlashPlan Plan = FlashPlan::forQueries(Op);
  // Each of a row's four lanes also keeps a running softmax, and its updates.
  constexpr int64_t OfSoftmax = 32;
  Plan.chooseRows(sizeOf(Op.getValue()) + OfSoftmax, 1, MostShared);
  Reg Group = C.make<kernel::GroupIdOp>();
  FlashLoop Block(Elements, Plan,
                  SharedAddress::allocate(C, Func, Plan.sharedBytes()),
                  Group / Plan.blocks(), Group % Plan.blocks());
  emitForward(C, Block, Op);
  return Plan.blocks();
}

static int64_t emit(Emitter &Elements, kernel::FuncOp Func, AttentionGradOp Op,
                    int64_t MostShared) {
  Code &C = Elements.code();
  FlashPlan ByQueries = FlashPlan::forQueries(Op),
            ByKeys = FlashPlan::forKeys(Op);
  ByQueries.chooseRows(sizeOf(Op.getQuery()), 2, MostShared);
  ByKeys.chooseRows(sizeOf(Op.getKey()) + sizeOf(Op.getValue()), 2, MostShared);
  SharedAddress Shared = SharedAddress::allocate(
      C, Func, std::max(ByQueries.sharedBytes(), ByKeys.sharedBytes()));
  return emitBothSides(
      C, ByKeys, ByQueries, [&](bool OwnsQueries, Reg Head, Reg Rank) {
        FlashLoop Block(Elements, OwnsQueries ? ByQueries : ByKeys, Shared,
                        Head, Rank);
        (OwnsQueries ? emitByQueries : emitByKeys)(Elements, Block, Op);
      });
}

static LogicalResult emitKernel(RoutineOp Routine, unsigned Chip,
                                int64_t MostShared) {
  Operation *Op = *Routine.getOps<Anchor>().begin();
  if (std::optional<StringRef> Why = whyNotFused(Op))
    return Op->emitOpError("has no kernel, since ") << *Why;
  if (shapeOf(Op->getOperand(0))[2] != shapeOf(Op->getOperand(1))[2] &&
      whyNotOnTensorCores(Op, Chip))
    return Op->emitOpError("can group heads only on tensor cores");
  Code C(Routine.getLoc(), Routine.getOperation());
  kernel::FuncOp Func = beginKernel(C, Routine, BlockLanes);
  Emitter Elements(C, Routine, Func.getCode().getArguments());
  auto Emit = [&](auto Typed) {
    if (!whyNotOnTensorCores(Op, Chip))
      return emit(Elements, Func, Typed, MostShared);
    Elements.indices().preferNarrow();
    return emitWithFmas(Elements, Func, Typed);
  };
  auto Forward = dyn_cast<AttentionOp>(Op);
  int64_t Blocks = Forward ? Emit(Forward) : Emit(cast<AttentionGradOp>(Op));
  ArrayRef<int64_t> Sizes = shapeOf(Op->getOperand(1));
  Func.setGroups(Sizes[0] * Sizes[2] * Blocks);
  Routine.erase();
  return success();
}

namespace {
struct CudaAttention : impl::CudaAttentionPassBase<CudaAttention> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &Registry) const override {
    CudaAttentionPassBase::getDependentDialects(Registry);
    cuda::addIntrinsicDialects(Registry);
  }

  void runOnOperation() override {
    auto Routines = llvm::filter_to_vector(
        getOperation().getOps<RoutineOp>(), [](RoutineOp Routine) {
          return Routine.getSkeleton() == Skeleton::Attention;
        });
    for (RoutineOp Routine : Routines)
      if (failed(emitKernel(Routine, Chip, SharedBytes)))
        return signalPassFailure();
    Remark.count(getOperation(), "kernels", std::ssize(Routines));
  }
};
} // namespace

} // namespace ingot
