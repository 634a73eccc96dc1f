/// \file
/// The composite ops. The library wraps those whose names start with `_`.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Probabilities.h"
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

  Value Mask;
  if (!C[3].isNone()) {
    Mask = toBooleans(C.E, C[3]);
    if (!broadcastsTo(shapeOf(Mask), Scores))
      fail(C[3].Where,
           "the mask's shape {0} does not broadcast to [batch, heads, queries, "
           "keys], {1}",
           printShape(Mask), printShape(Scores));
    Mask = C.B.broadcast(Mask, Scores);
  }
  BoolAttr Causal = C.B.getBoolAttr(C[4].asBool());
  FloatAttr Scale = C.B.getF64FloatAttr(C[5].asNumber());
  return Value(AttentionOp::create(C.B, Parts[0], Parts[1], Parts[2], Mask,
                                   Causal, Scale)
                   .getResult());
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
      {"_attention", {"q", "k", "v", "mask", "causal", "scale"}, 6, attention},
  };
}

} // namespace ingot::frontend
