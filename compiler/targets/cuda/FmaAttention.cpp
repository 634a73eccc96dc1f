/// \file
/// The method is that of Attention.cpp: a running softmax, and a gradient that
/// recomputes the weights from the log-sum-exp. No operand is rounded.

#include "compiler/targets/cuda/FmaAttention.h"

#include "compiler/targets/cuda/FmaLoop.h"
#include "dialects/kernel/Ops.h"

#include <numbers>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cuda {

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

/// e to the power of \p Score less \p Shift. The difference comes first, so
/// that only a weight that is small anyway loses places.
static Reg weigh(Reg Score, Reg Shift) {
  return powerOfTwo((Score - Shift) * std::numbers::log2e);
}

int64_t emitWithFmas(Emitter &Elements, Operation *Kernel, AttentionOp Op) {
  Code &C = Elements.code();
  FmaPlan Plan(FlashPlan::forQueries(Op));
  Reg Group = C.make<kernel::GroupIdOp>();
  FmaLoop Block(Elements, Plan,
                SharedAddress::allocate(C, Kernel, Plan.tileBytes()),
                Group / Plan.blocks(), Group % Plan.blocks());

  Fragment Sums = Block.zeros(Op.getValue());
  Fragment Greatest(Sums.Rows, Regs(Sums.Rows, C.real(MinusInfinity)));
  Fragment Total(Sums.Rows, Regs(Sums.Rows, C.real(0)));
  Block.run({&Sums, &Greatest, &Total}, [&](const FmaLoop::Step &Now) {
    ScoreTile Tile = Block.computeScores(Now);
    Fragment Scores = Tile.values();
    Regs Shifts, Shrinks;
    for (int64_t Row : llvm::seq(Scores.Rows)) {
      // A NaN that this passes over still reaches the total.
      Reg Old = Greatest.at(Row, 0), New = Old;
      for (int64_t Column : llvm::seq(Scores.columns()))
        New = greater(New, Scores.at(Row, Column));
      Shifts.push_back(
          choose(compare(New, Predicate::Ne, MinusInfinity), New, 0));
      Shrinks.push_back(weigh(Old, Shifts.back()));
      Greatest.at(Row, 0) = New;
    }
    auto Shrink = [&](Reg X, int64_t Row, int64_t) { return X * Shrinks[Row]; };
    Sums.update(Shrink);
    Total.update(Shrink);
    Scores.update([&](Reg Score, int64_t Row, int64_t) {
      Reg Weight = weigh(Score, Shifts[Row]);
      Total.at(Row, 0) = Total.at(Row, 0) + Weight;
      return Weight;
    });
    FmaLoop::multiplyAdd(Tile.drop(Scores), Now.Tiles[1], Sums);
  });

  Regs Factors, LogSumExps;
  for (int64_t Row : llvm::seq(Sums.Rows)) {
    Reg Sum = Total.at(Row, 0), Any = compare(Sum, Predicate::Ne, 0);
    Factors.push_back(choose(Any, C.real(1) / Sum, 0));
    LogSumExps.push_back(choose(Any, Greatest.at(Row, 0) + logarithm(Sum), 0));
  }
  Sums.update([&](Reg X, int64_t Row, int64_t) { return X * Factors[Row]; });
  Value Result = Op.getResult();
  Block.store(Result, Sums,
              [&](const Index &At, Reg X) { Elements.store(Result, At, X); });
  Block.storeRows(Op.getLogSumExp(), LogSumExps);
  return Plan.blocks();
}

/// The gradient of what the block owns: of a query, or of a key and its value.
static void emitGradients(Emitter &Elements, FmaLoop &Block, AttentionGradOp Op,
                          bool OwnsQueries) {
  double Scale = Op.getScale().convertToDouble();
  Regs Shifts, Deltas;
  Fragment ByFirst = Block.zeros(Op.getQuery()),
           ByValue = Block.zeros(Op.getValue());
  SmallVector<Fragment *> State{&ByFirst};
  if (OwnsQueries) {
    Shifts = Block.loadRows(Op.getLogSumExp());
    Deltas = Block.loadRows(Op.getDelta());
  } else {
    State.push_back(&ByValue);
  }
  Block.run(State, [&](const FmaLoop::Step &Now) {
    ScoreTile Tile = Block.computeScores(Now);
    Fragment Weights = Tile.values();
    Weights.update([&](Reg Score, int64_t Row, int64_t Column) {
      return weigh(Score,
                   OwnsQueries ? Shifts[Row] : Now.Statistics[0][Column]);
    });
    Fragment Slopes = Block.multiplyTransposed(Now, 1);
    Slopes.update([&](Reg ByWeight, int64_t Row, int64_t Column) {
      return Tile.at(Row, Column)
          .pullBack(Weights.at(Row, Column), ByWeight,
                    OwnsQueries ? Deltas[Row] : Now.Statistics[1][Column]);
    });
    FmaLoop::multiplyAdd(Slopes, Now.Tiles[0], ByFirst);
    if (!OwnsQueries)
      FmaLoop::multiplyAdd(Tile.drop(Weights), Now.Tiles[1], ByValue);
  });

  auto Store = [&](unsigned Which, const Fragment &Sums, double Factor) {
    Block.store(Op->getOperand(Which), Sums, [&](const Index &At, Reg X) {
      auto [Result, Place] = placeGradient(Elements.indices(), Op, Which, At);
      Elements.store(Result, Place, X * Factor);
    });
  };
  Store(OwnsQueries ? 0 : 1, ByFirst, Scale);
  if (!OwnsQueries)
    Store(2, ByValue, 1);
}

int64_t emitWithFmas(Emitter &Elements, Operation *Kernel, AttentionGradOp Op) {
  Code &C = Elements.code();
  FmaPlan ByQueries(FlashPlan::forQueries(Op)), ByKeys(FlashPlan::forKeys(Op));
  SharedAddress Shared = SharedAddress::allocate(
      C, Kernel, std::max(ByQueries.tileBytes(), ByKeys.tileBytes()));
  return emitBothSides(
      C, ByKeys, ByQueries, [&](bool OwnsQueries, Reg Head, Reg Rank) {
        FmaLoop Block(Elements, OwnsQueries ? ByQueries : ByKeys, Shared, Head,
                      Rank);
        emitGradients(Elements, Block, Op, OwnsQueries);
      });
}

} // namespace ingot::cuda
