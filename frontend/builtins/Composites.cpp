/// \file
/// The composite ops. The library wraps those whose names start with `_`.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Probabilities.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

template <typename OpT>
static Object alongAxis(BuiltinCall &C) {
  Value Input = requireAxis(toFloats(C.E, C[0]), C[0]);
  int64_t Axis = C[1].asAxis(shapeOf(Input)), Last = rankOf(Input) - 1;
  return moveAxis(C.B, C.B.make<OpT>(moveAxis(C.B, Input, Axis, Last)), Last,
                  Axis);
}

static Object normalize(BuiltinCall &C) {
  Value Input = requireAxis(toFloats(C.E, C[0]), C[0]);
  bool Center = C[1].asBool();
  double Epsilon = C[2].asNumber();
  if (Epsilon < 0)
    C[2].failExpected("at least 0");
  return Value(NormalizeOp::create(C.B, Input, C.B.getBoolAttr(Center),
                                   C.B.getF64FloatAttr(Epsilon))
                   .getResult());
}

static Object crossEntropy(BuiltinCall &C) {
  Value Logits = requireAxis(toFloats(C.E, C[0]), C[0]),
        Labels = toIndices(C.E, C[1]);
  if (shapeOf(Logits).drop_back() != shapeOf(Labels))
    fail(C.Where,
         "logits of shape {0} need labels of shape {1}, but these have {2}",
         printShape(Logits), printShape(shapeOf(Logits).drop_back()),
         printShape(Labels));
  return C.B.make<CrossEntropyOp>(
      Logits,
      C.E.requireInRange("label", C[1].with(Labels), shapeOf(Logits).back()));
}

static Object rank(BuiltinCall &C) {
  return C.B.make<RankOp>(toTensor(C.E, C[0], C.B.getF32Type()));
}

/// The shape [outer, groups, inner, features] in which each group of samples
/// has a place of its own along the second axis.
static Object normGroups(BuiltinCall &C) {
  Value X = toTensor(C.E, C[0]);
  int64_t Group = C.E.useNormGroup(C.Where), Features = shapeOf(X).back();
  FlatAxis Samples = C.E.batchAxis().axisOf(X);
  if (Samples.Stride == 0 || Samples.Stride % Features != 0)
    Samples = {countOf(X), Group = 1};
  Shape View = getView(X, Samples);
  return C.E.makeList(
      {View[0], View[1] / Group, View[2] * Group / Features, Features},
      C.Where);
}

/// The name of a function, or `none`.
template <StringRef (*Find)(Value)>
static Object squashing(BuiltinCall &C) {
  StringRef Name = C[0].Value.tensor() ? Find(C[0].Value.tensor()) : "";
  return Name.empty() ? Object() : C.E.makeText(Name.str(), C.Where);
}

static Object attention(BuiltinCall &C) {
  SmallVector<Value> Parts = promote(C.E, {C[0], C[1], C[2]}, AtLeast::Float);
  ArrayRef<int64_t> Q = shapeOf(Parts[0]), K = shapeOf(Parts[1]),
                    V = shapeOf(Parts[2]);
  if (Q.size() != 4 || V.size() != 4 ||
      K != ArrayRef<int64_t>{Q[0], V[1], Q[2], Q[3]} ||
      K.drop_back() != V.drop_back())
    fail(C.Where,
         "the query {0}, key {1} and value {2} do not agree as [batch, time, "
         "heads, size]",
         printShape(Q), printShape(K), printShape(V));
  Shape Scores = {Q[0], Q[2], Q[1], K[1]};
  checkShape(Scores, C.Where);
  checkShape({Q[0], Q[1], Q[2], V[3]}, C.Where);

  auto PerScore = [&](const Argument &Given, Value Tensor) {
    if (!broadcastsTo(shapeOf(Tensor), Scores))
      fail(Given.Where,
           "the {0}'s shape {1} does not broadcast to [batch, heads, queries, "
           "keys], {2}",
           Given.Name, printShape(Tensor), printShape(Scores));
    return C.B.broadcast(Tensor, Scores);
  };
  Scoring Rule{C[4].asBool(), C[5].asNumber()};
  if (!C[3].isNone())
    Rule.Mask = PerScore(C[3], toBooleans(C.E, C[3]));
  if (!C[6].isNone()) {
    Rule.Causal = true;
    Rule.Window = std::min(C[6].asIntegerIn(1, limits::Elements), Q[1]) % Q[1];
  }
  if (!C[7].isNone()) {
    Rule.Document = toIndices(C.E, C[7]);
    if (Q[1] != K[1] || !broadcastsTo(shapeOf(Rule.Document), Q.take_front(2)))
      fail(C[7].Where,
           "'document' must be [batch, time] for both the queries, {0}, and "
           "the keys, {1}, but is {2}",
           printShape(Q.take_front(2)), printShape(K.take_front(2)),
           printShape(Rule.Document));
    Rule.Document = C.B.broadcast(Rule.Document, Q.take_front(2));
  }
  if (!C[8].isNone()) {
    if (C[8].Value.tensor() && elementOf(C[8].Value.tensor()).isInteger(1))
      fail(C[8].Where,
           "a bias is added to the scores; pass booleans as 'mask'");
    Rule.Bias = PerScore(C[8], toTensor(C.E, C[8], C.B.getF32Type()));
  }
  if (!C[9].isNone())
    Rule.Kept = PerScore(C[9], toBooleans(C.E, C[9]));
  if (!C[10].isNone()) {
    Rule.Softcap = C[10].asNumber();
    if (!(*Rule.Softcap >= 1e-30 && *Rule.Softcap <= 1e30))
      C[10].failExpected("from 1e-30 to 1e30");
  }
  return Value(AttentionOp::create(C.B, Parts, Rule).getResult());
}

static Object experts(BuiltinCall &C) {
  SmallVector<Value> Factors = promote(C.E, {C[0], C[1]}, AtLeast::Float);
  Value X = requireAxis(Factors[0], C[0]), Weight = Factors[1];
  Value Choice = requireAxis(toIndices(C.E, C[2]), C[2]);
  if (rankOf(Weight) != 3 || shapeOf(Weight)[2] != shapeOf(X).back())
    failMismatch(
        C.Where,
        llvm::formatv("the weight must be [experts, out, {0}], but is {1}",
                      shapeOf(X).back(), printShape(Weight)),
        C[0], C[1]);
  Shape Sizes(shapeOf(Choice));
  Sizes.push_back(shapeOf(X).back());
  if (shapeOf(X).drop_back() == shapeOf(Choice).drop_back())
    X = C.B.unsqueeze(X, rankOf(X) - 1);
  else if (shapeOf(X) != ArrayRef(Sizes))
    failMismatch(C.Where,
                 llvm::formatv("for a choice of [..., k], {0}, 'x' must be "
                               "[..., in] or [..., k, in], but is {1}",
                               printShape(Choice), printShape(X)),
                 C[0], C[2]);
  int64_t Rows = countOf(Choice);
  if (Rows >= MostSorted)
    C[2].failExpected("fewer than 2 ** 30 choices");
  checkShape(Sizes, C.Where);
  X = C.B.reshape(C.B.broadcast(X, Sizes), {Rows, Sizes.back()});
  Sizes.back() = shapeOf(Weight)[1];
  checkShape(Sizes, C.Where);
  Choice = C.E.requireInRange("expert", C[2].with(Choice), shapeOf(Weight)[0]);
  Value Sums = C.B.make<ExpertsOp>(X, C.B.transpose(Weight),
                                   C.B.reshape(Choice, Rows), Precision::F32);
  return C.B.convert(C.B.reshape(Sums, Sizes), elementOf(X));
}

static Object weighted(BuiltinCall &C) {
  Value Losses = C[0].Value.tensor();
  C.E.weigh(Losses, C.B.make<DetachOp>(toTensor(C.E, C[1], C.B.getF32Type())),
            C.Where);
  return Losses;
}

std::vector<Builtin> getCompositeBuiltins() {
  return {
      /// (x, axis = -1): Exponentials that sum to 1 along the axis.
      {"softmax", {"x", "axis"}, 1, alongAxis<SoftmaxOp>, {{"axis", -1}}},
      /// (x, axis = -1): The logarithm of `softmax`, without its underflow.
      {"log_softmax",
       {"x", "axis"},
       1,
       alongAxis<LogSoftmaxOp>,
       {{"axis", -1}}},
      {"_normalize", {"x", "center", "eps"}, 3, normalize},
      {"_cross_entropy", {"logits", "labels"}, 2, crossEntropy},
      {"_rank", {"x"}, 1, rank},
      {"_norm_groups", {"x"}, 1, normGroups},
      {"_squashing", {"x"}, 1, squashing<findSquashing>},
      {"_logged_squashing", {"x"}, 1, squashing<findLoggedSquashing>},
      {"_attention",
       {"q", "k", "v", "mask", "causal", "scale", "window", "document", "bias",
        "kept", "softcap"},
       6,
       attention},
      {"_weighted", {"losses", "weights"}, 2, weighted},
      /// (x, weight, choice): Each row of `x` times the transposed matrices
      /// that it chooses. `x` is `[..., in]` or `[..., k, in]`, `weight` is
      /// `[experts, out, in]`, `choice` is `[..., k]` integers, and the result
      /// is `[..., k, out]`. No row is dropped, and the work is that of the
      /// chosen matrices.
      {"experts", {"x", "weight", "choice"}, 3, experts},
  };
}

} // namespace ingot::frontend
