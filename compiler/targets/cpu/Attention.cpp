/// \file
/// Attention and its gradient, one block of queries by one block of keys at a
/// time. No matrix of all queries by all keys ever exists: the forward pass
/// keeps a running softmax, and the backward pass recomputes each block's
/// weights from the log-sum-exp.

#include "compiler/codegen/Scores.h"
#include "compiler/targets/cpu/BlockSizes.h"
#include "compiler/targets/cpu/Blocks.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cpu {

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

namespace {

/// What the forward and backward passes have in common: one head of one sample.
class Head {
public:
  template <typename OpT>
  Head(BlockWriter &Out, OpT Op)
      : Out(Out), C(Out.C), Scoring(Out.Elements, Op),
        Scale(Scoring.Rule.Scale), Heads(shapeOf(Op.getQuery())[2]),
        Count(shapeOf(Op.getQuery())[0] * Heads), T(shapeOf(Op.getQuery())[1]),
        S(shapeOf(Op.getKey())[1]),
        Size(Span::whole(C, shapeOf(Op.getKey())[3])),
        ValueSize(Span::whole(C, shapeOf(Op.getValue())[3])),
        // Small blocks skip more of a short causal square; large ones pack
        // less.
        Block(std::min(T, S) > 2 * AttentionBlock ? AttentionBlock
                                                  : AttentionBlock / 2),
        Yes(C.constant(C.getBoolAttr(true))),
        No(C.constant(C.getBoolAttr(false))) {}

  /// Turns to the head with this number among those of all samples.
  void select(Reg Which) {
    Number = Out.Elements.indices().variable(Which, Count);
    std::tie(Sample, Within) = Out.Elements.indices().divide(Number, Heads);
  }

  /// The index in \p Tensor, which is [batch, time, heads, size].
  Index locate(Value Tensor, const Index &Time, const Index &Feature) const {
    ArrayRef<int64_t> Sizes = shapeOf(Tensor);
    return ((Sample * Sizes[1] + Time) * Heads + Within) * Sizes[3] + Feature;
  }
  /// The index in a tensor of [batch, heads, T].
  Index locateQuery(const Place &Query) const {
    return Number * T + Query.Global;
  }

  /// Packs times by features.
  Matrix pack(Value Tensor, const Span &Times) {
    Span Features = Span::whole(C, shapeOf(Tensor)[3]);
    Matrix Packed = Out.allocate(Block, Features.Total);
    Out.pack(Packed, Tensor, std::bind_front(&Head::locate, this, Tensor),
             Times, Features);
    return Packed;
  }

  /// Packs features by times.
  Matrix packTransposed(Value Tensor, const Span &Times) {
    Span Features = Span::whole(C, shapeOf(Tensor)[3]);
    Matrix Packed = Out.allocatePanels(Features.Total, Block);
    auto Locate = [&](const Index &Feature, const Index &Time) {
      return locate(Tensor, Time, Feature);
    };
    Out.pack(Packed, Tensor, Locate, Features, Times);
    return Packed;
  }

  Matrix allocateZeros(int64_t Room, const Span &Rows, const Span &Columns) {
    Matrix Zeros = Out.allocate(Room, Columns.Total);
    Out.forBlock(Rows, Columns, [&](const Place &Row, const Place &Column) {
      Out.store(Zeros, Row.Local, Column, C.real(0));
    });
    return Zeros;
  }

  void unpack(Value Result, const Matrix &From, const Span &Times) {
    Out.forBlock(Times, Span::whole(C, shapeOf(Result)[3]),
                 [&](const Place &Time, const Place &Feature) {
                   Out.Elements.store(
                       Result, locate(Result, Time.Global, Feature.Global),
                       Out.load(From, Time.Local, Feature));
                 });
  }

  /// From the dot product of the two.
  Score score(Reg Product, const Place &Query, const Place &Key) {
    IndexTable &Indices = Out.Elements.indices();
    Type Narrow = nn::getIndexTypeFor(std::max(T, S), C.getContext());
    Reg Later = Indices.compute(Query.Global, Narrow);
    Reg Attends = Scoring.isInBand(Later - Indices.compute(Key.Global, Narrow));
    return Scoring.change(choose(Attends, Product * Scale, MinusInfinity),
                          Number, Query.Global, Key.Global);
  }

  /// Visits the blocks of the other side that this one may meet, with whether
  /// an earlier one has been.
  void forBlocksMet(bool OwnsQueries, Reg Own,
                    function_ref<void(const Span &, Reg)> Visit) {
    auto Alone = [](nn::Reduction, Reg Total) { return Total; };
    auto [Begin, End] = Scoring.findTiles(OwnsQueries, Number, Own, Block,
                                          Block, {1, C.index(0), Alone});
    C.loop(Begin, End, 1, [&](Reg Other) {
      Visit(Span(Other, Block, OwnsQueries ? S : T),
            compare(Other, Predicate::Gt, Begin));
    });
  }

  double countWork() const {
    return static_cast<double>(Count * T) *
           static_cast<double>(S * (Size.Total + ValueSize.Total));
  }

  BlockWriter &Out;
  Code &C;
  Scorer Scoring;
  double Scale;
  int64_t Heads, Count, T, S;
  Span Size, ValueSize;
  int64_t Block;
  Reg Yes, No;

private:
  Index Number, Sample, Within;
};

/// A group is one block of one head's queries. Scores lie keys by queries, so
/// the softmax works on vectors of queries and never across a vector.
class Forward : Head {
public:
  Forward(BlockWriter &Out, AttentionOp Op)
      : Head(Out, Op), Op(Op), Scores(Out.allocate(Block, Block)),
        Running(Out.allocate(3, Block)), Greatest(C.index(0)),
        Total(C.index(1)), Factor(C.index(2)) {}

  void write() {
    int64_t Blocks = Span::count(Block, T);
    C.loop(Out.Func.Begin, Out.Func.End, 1, [&](Reg Group) {
      select(Group / Blocks);
      writeBlock(Group % Blocks);
    });
    Out.finish(Count * Blocks, Blocks, countWork());
  }

private:
  void writeBlock(Reg QueryBlock) {
    Span Queries(QueryBlock, Block, T);
    Matrix Query = packTransposed(Op.getQuery(), Queries);
    Matrix Sums = allocateZeros(Block, Queries, ValueSize);
    Out.forVectors(Queries, [&](const Place &Each) {
      Out.store(Running, Greatest, Each, C.real(MinusInfinity));
      Out.store(Running, Total, Each, C.real(0));
    });

    forBlocksMet(true, QueryBlock, [&](const Span &Keys, Reg IsLater) {
      Out.multiply(Scores, pack(Op.getKey(), Keys), Query, Keys, Queries, Size,
                   No);
      Out.forVectors(Queries,
                     [&](const Place &Each) { updateSoftmax(Each, Keys); });
      C.when(IsLater, [&] { rescale(Sums, Queries); });
      Out.multiply(Sums, Scores.transposed(), pack(Op.getValue(), Keys),
                   Queries, ValueSize, Keys, Yes);
    });

    Out.forVectors(Queries, [&](const Place &Each) {
      Reg Sum = Out.load(Running, Total, Each),
          Any = compare(Sum, Predicate::Ne, 0);
      Out.store(Running, Factor, Each, choose(Any, C.real(1) / Sum, 0));
      Reg LogSumExp = Out.load(Running, Greatest, Each) + logarithm(Sum);
      Out.Elements.store(Op.getLogSumExp(), locateQuery(Each),
                         choose(Any, LogSumExp, 0));
    });
    rescale(Sums, Queries);
    unpack(Op.getResult(), Sums, Queries);
  }

  /// Turns scores into weights relative to the greatest score so far, and sets
  /// the factor that brings earlier sums to that same footing.
  void updateSoftmax(const Place &Query, const Span &Keys) {
    Reg Old = Out.load(Running, Greatest, Query);
    Reg New = Out.fold(Keys, Old, [&](const Place &Key, Reg SoFar) {
      Reg Own = score(Out.load(Scores, Key.Local, Query), Query, Key).Value;
      Out.store(Scores, Key.Local, Query, Own);
      // A NaN that this passes over still reaches the total.
      return choose(compare(Own, Predicate::Gt, SoFar), Own, SoFar);
    });
    Reg Shift = choose(compare(New, Predicate::Ne, MinusInfinity), New, 0);
    Reg Shrink = exponential(Old - Shift);
    Reg Sum = Out.fold(Keys, Out.load(Running, Total, Query) * Shrink,
                       [&](const Place &Key, Reg SoFar) {
                         Reg Weight = exponential(
                             Out.load(Scores, Key.Local, Query) - Shift);
                         Out.store(Scores, Key.Local, Query,
                                   score(Weight, Query, Key).drop(Weight));
                         return SoFar + Weight;
                       });
    Out.store(Running, Greatest, Query, New);
    Out.store(Running, Total, Query, Sum);
    Out.store(Running, Factor, Query, Shrink);
  }

  void rescale(const Matrix &Sums, const Span &Queries) {
    Out.forEach(Queries, [&](const Place &Query) {
      Reg By = Out.load(Running, Factor, Query);
      Out.forVectors(ValueSize, [&](const Place &Feature) {
        Out.store(Sums, Query.Local, Feature,
                  Out.load(Sums, Query.Local, Feature) * By);
      });
    });
  }

  AttentionOp Op;
  Matrix Scores, Running;
  /// The rows of Running, which has a column for each query.
  Reg Greatest, Total, Factor;
};

/// A group is one head, so that each gradient has one owner and a fixed order.
class Backward : Head {
public:
  Backward(BlockWriter &Out, AttentionGradOp Op)
      : Head(Out, Op), Op(Op), Weights(Out.allocate(Block, Block)),
        Slopes(Out.allocate(Block, Block)) {}

  void write() {
    C.loop(Out.Func.Begin, Out.Func.End, 1, [&](Reg Group) {
      select(Group);
      Span All = Span::whole(C, T);
      Matrix ByQuery = allocateZeros(T, All, Size);
      C.loop(C.index(0), Span::count(Block, S), 1,
             [&](Reg KeyBlock) { writeBlock(KeyBlock, ByQuery); });
      unpack(Op.getQueryGradient(), ByQuery, All);
    });
    Out.finish(Count, 1, countWork());
  }

private:
  void writeBlock(Reg KeyBlock, const Matrix &ByQuery) {
    Span Keys(KeyBlock, Block, S);
    Matrix Key = pack(Op.getKey(), Keys);
    Matrix KeyAcross = packTransposed(Op.getKey(), Keys);
    Matrix ValueAcross = packTransposed(Op.getValue(), Keys);
    Matrix ByKey = allocateZeros(Block, Keys, Size);
    Matrix ByValue = allocateZeros(Block, Keys, ValueSize);
    forBlocksMet(false, KeyBlock, [&](const Span &Queries, Reg) {
      Matrix Query = pack(Op.getQuery(), Queries);
      Matrix Gradient = pack(Op.getGradient(), Queries);
      Out.multiply(Weights, Query, KeyAcross, Queries, Keys, Size, No);
      Out.multiply(Slopes, Gradient, ValueAcross, Queries, Keys, ValueSize, No);
      Out.forEach(Queries,
                  [&](const Place &Each) { differentiateSoftmax(Each, Keys); });
      Out.multiply(ByValue, Weights.transposed(), Gradient, Keys, ValueSize,
                   Queries, Yes);
      Out.multiply(ByKey, Slopes.transposed(), Query, Keys, Size, Queries, Yes);
      Out.multiply(ByQuery.fromRow(Queries.Begin), Slopes, Key, Queries, Size,
                   Keys, Yes);
    });
    unpack(Op.getKeyGradient(), ByKey, Keys);
    unpack(Op.getValueGradient(), ByValue, Keys);
  }

  /// Turns scores into weights, and the weights' gradients into the scores'.
  void differentiateSoftmax(const Place &Query, const Span &Keys) {
    Reg LogSumExp = Out.Elements.emit(Op.getLogSumExp(), locateQuery(Query));
    Reg Delta = Out.Elements.emit(Op.getDelta(), locateQuery(Query));
    Out.forVectors(Keys, [&](const Place &Key) {
      Score Own = score(Out.load(Weights, Query.Local, Key), Query, Key);
      Reg Weight = choose(compare(Own.Value, Predicate::Ne, MinusInfinity),
                          exponential(Own.Value - LogSumExp), 0);
      Reg Slope =
          Own.pullBack(Weight, Out.load(Slopes, Query.Local, Key), Delta);
      Out.store(Weights, Query.Local, Key, Own.drop(Weight));
      Out.store(Slopes, Query.Local, Key, Slope * Scale);
    });
  }

  AttentionGradOp Op;
  /// Both lie queries by keys.
  Matrix Weights, Slopes;
};

} // namespace

void emitAttention(BlockWriter &Out, AttentionOp Op) {
  Forward(Out, Op).write();
}

void emitAttention(BlockWriter &Out, AttentionGradOp Op) {
  Backward(Out, Op).write();
}

} // namespace ingot::cpu
