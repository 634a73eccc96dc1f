/// \file
/// The composites, each straight from its definition.

#include "test/reference/Families.h"

#include "llvm/ADT/TypeSwitch.h"

#include <span>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::reference {

static int64_t countRows(const Tensor &Of) {
  return Of.size() / Of.shape().back();
}

/// The elements along the last axis, at one place of the others.
template <typename TensorT>
static auto rowOf(TensorT &Of, int64_t Row) {
  return std::span(&Of[Row * Of.shape().back()], Of.shape().back());
}

static std::vector<double> realsOf(std::span<const Scalar> Row) {
  std::vector<double> Reals;
  for (Scalar Value : Row)
    Reals.push_back(Value.Real);
  return Reals;
}

static double logSumExp(ArrayRef<double> Values) {
  double Greatest = -INFINITY, Sum = 0;
  for (double Value : Values)
    Greatest = maximum(Greatest, Value);
  for (double Value : Values)
    Sum += std::exp(Value - Greatest);
  return Greatest + std::log(Sum);
}

static Tensor logSoftmax(Tensor X) {
  for (int64_t Row : llvm::seq(countRows(X))) {
    double Total = logSumExp(realsOf(rowOf(X, Row)));
    for (Scalar &Value : rowOf(X, Row))
      Value.Real -= Total;
  }
  return X;
}

static Tensors define(LogSoftmaxOp, ArrayRef<Tensor> In) {
  return {logSoftmax(In[0])};
}

static Tensors define(SoftmaxOp, ArrayRef<Tensor> In) {
  Tensor Result = logSoftmax(In[0]);
  for (Scalar &Value : Result)
    Value.Real = std::exp(Value.Real);
  return {Result};
}

static Tensors define(CrossEntropyOp Op, ArrayRef<Tensor> In) {
  Tensor Logs = logSoftmax(In[0]), Result(Op.getType());
  int64_t Classes = Logs.shape().back();
  for (int64_t Row : llvm::seq(Result.size()))
    Result[Row].Real = -rowOf(Logs, Row)[clampIndex(In[1][Row], Classes)].Real;
  return {Result};
}

/// NaN is the greatest.
static bool isLess(Scalar A, Scalar B) {
  if (std::isnan(A.Real) || std::isnan(B.Real))
    return !std::isnan(A.Real);
  return A.Real < B.Real || A.Integer < B.Integer;
}

static Tensors define(ArgsortOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t Row : llvm::seq(countRows(Result))) {
    std::span<const Scalar> Values = rowOf(In[0], Row);
    auto Places = llvm::to_vector(llvm::seq(std::ssize(Values)));
    llvm::sort(Places, [&](int64_t L, int64_t R) {
      bool Less = isLess(Values[L], Values[R]),
           More = isLess(Values[R], Values[L]);
      return Less == More ? L < R : More == Op.getDescending();
    });
    for (auto [To, Place] : llvm::zip(rowOf(Result, Row), Places))
      To.Integer = Place;
  }
  return {Result};
}

static Tensors define(ArgmaxOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t Row : llvm::seq(Result.size())) {
    std::span<const Scalar> Values = rowOf(In[0], Row);
    Result[Row].Integer = llvm::max_element(Values, isLess) - Values.begin();
  }
  return {Result};
}

static Tensors define(NormalizeOp Op, ArrayRef<Tensor> In) {
  Tensor Result = In[0], Scale(Op.getScale().getType());
  for (int64_t Row : llvm::seq(Scale.size())) {
    std::span<Scalar> Values = rowOf(Result, Row);
    auto Count = static_cast<double>(Values.size());
    double Sum = 0, Squares = 0;
    for (Scalar Value : Values)
      Sum += Value.Real;
    for (Scalar &Value : Values) {
      Value.Real -= Op.getCenter() ? Sum / Count : 0;
      Squares += Value.Real * Value.Real;
    }
    Scale[Row].Real =
        1 / std::sqrt(Squares / Count + Op.getEpsilon().convertToDouble());
    for (Scalar &Value : Values)
      Value.Real *= Scale[Row].Real;
  }
  return {Result, Scale};
}

namespace {

/// One query of an attention.
struct Query {
  int64_t Batch, Head, Heads, Time;
  /// The keys that it attends to. For each: the score, its slope by the dot
  /// product, and 1 or 0 for whether its weight is kept.
  std::vector<int64_t> Keys = {};
  std::vector<double> Scores = {}, Slopes = {}, Kept = {};

  /// The vector at \p At of a [batch, time, heads, size], for this one's head.
  template <typename TensorT>
  auto vectorOf(TensorT &Of, int64_t At) const {
    return std::span(&Of.at({Batch, At, Head * Of.shape()[2] / Heads, 0}),
                     Of.shape().back());
  }
  /// Its place in a [batch, heads, T].
  Index place() const { return {Batch, Head, Time}; }
};

} // namespace

static double dot(std::span<const Scalar> A, std::span<const Scalar> B) {
  double Sum = 0;
  for (size_t I = 0; I < A.size(); ++I)
    Sum += A[I].Real * B[I].Real;
  return Sum;
}

static void addScaled(std::span<Scalar> To, double Factor,
                      std::span<const Scalar> From) {
  for (size_t I = 0; I < To.size(); ++I)
    To[I].Real += Factor * From[I].Real;
}

static void forEachQuery(Operation *Op, ArrayRef<Tensor> In,
                         function_ref<void(const Query &)> Visit) {
  const Tensor &Q = In[0], &K = In[1];
  Scoring Rule = Scoring::of(Op);
  auto At = [&](Value Operand, const Index &Place) {
    return In[llvm::find(Op->getOperands(), Operand) - Op->operand_begin()].at(
        Place);
  };
  forEachIndex(Q.shape().drop_back(), [&](const Index &Place) {
    Query One{Place[0], Place[2], Q.shape()[2], Place[1]};
    for (int64_t S : llvm::seq(K.shape()[1])) {
      Index Own = {One.Batch, One.Head, One.Time, S};
      if ((Rule.Causal && S > One.Time) ||
          (Rule.Window != 0 && S <= One.Time - Rule.Window) ||
          (Rule.Mask && !At(Rule.Mask, Own).Integer) ||
          (Rule.Document &&
           At(Rule.Document, {One.Batch, S}).Integer !=
               At(Rule.Document, {One.Batch, One.Time}).Integer))
        continue;
      double Score = Rule.Scale *
                     dot(One.vectorOf(Q, One.Time), One.vectorOf(K, S)),
             Slope = Rule.Scale;
      if (Rule.Softcap) {
        Slope /= std::pow(std::cosh(Score / *Rule.Softcap), 2);
        Score = *Rule.Softcap * std::tanh(Score / *Rule.Softcap);
      }
      Score += Rule.Bias ? At(Rule.Bias, Own).Real : 0;
      if (Rule.Bias && Score == -INFINITY)
        continue;
      One.Keys.push_back(S);
      One.Scores.push_back(Score);
      One.Slopes.push_back(Slope);
      One.Kept.push_back(!Rule.Kept || At(Rule.Kept, Own).Integer);
    }
    if (!One.Keys.empty())
      Visit(One);
  });
}

static Tensors define(AttentionOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op->getResult(0).getType()),
      Totals(Op.getLogSumExp().getType());
  forEachQuery(Op, In, [&](const Query &One) {
    double Total = logSumExp(One.Scores);
    Totals.at(One.place()).Real = Total;
    for (auto [S, Score, Kept] : llvm::zip(One.Keys, One.Scores, One.Kept))
      addScaled(One.vectorOf(Result, One.Time), Kept * std::exp(Score - Total),
                One.vectorOf(In[2], S));
  });
  return {Result, Totals};
}

static Tensors define(AttentionGradOp Op, ArrayRef<Tensor> In) {
  const Tensor &Q = In[0], &K = In[1], &V = In[2], &Totals = In[4],
               &Delta = In[5];
  Tensor DQ(Q.type()), DK(K.type()), DV(V.type());
  forEachQuery(Op, In, [&](const Query &One) {
    std::span<const Scalar> Gradient = One.vectorOf(In[3], One.Time);
    for (auto [S, Score, Slope, Kept] :
         llvm::zip(One.Keys, One.Scores, One.Slopes, One.Kept)) {
      double Weight = std::exp(Score - Totals.at(One.place()).Real);
      double DWeight = Kept * dot(Gradient, One.vectorOf(V, S));
      double DProduct = Slope * Weight * (DWeight - Delta.at(One.place()).Real);
      addScaled(One.vectorOf(DV, S), Kept * Weight, Gradient);
      addScaled(One.vectorOf(DQ, One.Time), DProduct, One.vectorOf(K, S));
      addScaled(One.vectorOf(DK, S), DProduct, One.vectorOf(Q, One.Time));
    }
  });
  auto Rows = static_cast<int64_t>(Op.getPacked());
  if (Rows == 0)
    return {DQ, DK, DV};
  Tensor Packed(Op->getResult(0).getType());
  int64_t Next = 0;
  for (int64_t Row : llvm::seq(Rows))
    for (Tensor *Each : {&DQ, &DK, &DV})
      for (int64_t Column : llvm::seq(Each->size() / Rows))
        Packed[Next++] = (*Each)[Row * (Each->size() / Rows) + Column];
  return {Packed};
}

Tensors evaluateComposite(Operation *Op, ArrayRef<Tensor> In) {
  return TypeSwitch<Operation *, Tensors>(Op)
      .Case<SoftmaxOp, LogSoftmaxOp, CrossEntropyOp, ArgmaxOp, ArgsortOp,
            NormalizeOp, AttentionOp, AttentionGradOp>(
          [&](auto Known) { return define(Known, In); })
      .Default([](Operation *) { return Tensors(); });
}

} // namespace ingot::reference
