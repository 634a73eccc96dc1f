/// \file
/// Attention as batched products around a softmax, which is in f32.

#include "compiler/graph/ExpandAttention.h"

#include "compiler/graph/Passes.h"
#include "dialects/exec/Ops.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_EXPANDATTENTIONPASS
#include "compiler/graph/Passes.h.inc"

static constexpr double MinusInfinity =
    -std::numeric_limits<double>::infinity();

/// Between [batch, time, heads, size] and [batch, heads, time, size].
static Expr toHeads(nn::Builder &B, Value V) {
  return B.transpose(B.toF32(V), {0, 2, 1, 3});
}
static Expr fromHeads(nn::Builder &B, Value V, Value Like) {
  return B.convert(B.transpose(V, {0, 2, 1, 3}), elementOf(Like));
}

/// Minus infinity where a query does not attend.
template <typename OpT>
static Expr buildScores(nn::Builder &B, OpT Op) {
  Expr Scores =
      B.matmul(toHeads(B, Op.getQuery()), B.transpose(toHeads(B, Op.getKey())),
               Op.getPrecision()) *
      Op.getScale().convertToDouble();
  if (Op.getMask())
    Scores = B.select(Op.getMask(), Scores, MinusInfinity);
  if (!Op.getCausal())
    return Scores;
  // Stretched first, so that the comparison is never worth storing.
  ArrayRef<int64_t> Sizes = shapeOf(Scores);
  Expr Keys = B.broadcast(B.iota(Sizes[3], B.getI32Type()), Sizes);
  Expr Queries = B.iota({Sizes[2], 1}, B.getI32Type());
  return B.select(B.compare(Predicate::Le, Keys, Queries), Scores,
                  MinusInfinity);
}

/// The weights, rounded as the products will round them. Both passes spell them
/// alike, so these are kept for the gradient and the f32 scores are not.
static Expr buildWeights(nn::Builder &B, Expr Scores, Value LogSumExp,
                         Precision Format) {
  Expr Weights = apply<ExpOp>(Scores - B.unsqueeze(LogSumExp, 3));
  Type Half = getHalfType(Format, B.getContext());
  return Half ? B.toF32(B.convert(Weights, Half)) : Weights;
}

SmallVector<Value> expandAttention(nn::Builder &B, AttentionOp Op) {
  Precision Format = Op.getPrecision();
  Expr Scores = buildScores(B, Op),
       Greatest = B.reduceRows(Reduction::Max, Scores);
  Expr Any = B.compare(Predicate::Ne, Greatest, MinusInfinity);
  Expr Shift = B.select(Any, Greatest, 0.0),
       Powers = apply<ExpOp>(Scores - Shift);
  Expr Total = B.select(Any, B.reduceRows(Reduction::Sum, Powers), 1.0);
  Expr LogSumExp =
      B.reshape(Shift + apply<LogOp>(Total), shapeOf(Op.getLogSumExp()));
  Expr Weights = getHalfType(Format, B.getContext())
                     ? buildWeights(B, Scores, LogSumExp, Format)
                     : Powers / Total;
  return {fromHeads(B, B.matmul(Weights, toHeads(B, Op.getValue()), Format),
                    Op.getResult()),
          LogSumExp};
}

SmallVector<Value> expandAttention(nn::Builder &B, AttentionGradOp Op) {
  Precision Format = Op.getPrecision();
  Expr Weights = buildWeights(B, buildScores(B, Op), Op.getLogSumExp(), Format);
  Expr Gradient = toHeads(B, Op.getGradient());
  Expr ByWeight =
      B.matmul(Gradient, B.transpose(toHeads(B, Op.getValue())), Format);
  Expr Slopes = Weights * (ByWeight - B.unsqueeze(Op.getDelta(), 3)) *
                Op.getScale().convertToDouble();
  auto GradientOf = [&](Value Operand, Value Lhs, Value Rhs) {
    return fromHeads(B, B.matmul(Lhs, Rhs, Format), Operand);
  };
  SmallVector<Value> Gradients{
      GradientOf(Op.getQuery(), Slopes, toHeads(B, Op.getKey())),
      GradientOf(Op.getKey(), B.transpose(Slopes), toHeads(B, Op.getQuery())),
      GradientOf(Op.getValue(), B.transpose(Weights), Gradient)};
  auto Rows = static_cast<int64_t>(Op.getPacked());
  if (Rows == 0)
    return Gradients;
  for (Value &Each : Gradients)
    Each = B.reshape(Each, {Rows, countOf(Each) / Rows});
  return {B.concat(Gradients, 1)};
}

template <typename OpT>
static std::optional<StringRef> findObstacle(OpT Op) {
  constexpr int64_t MostFeatures = 128, MostTimes = 1 << 30;
  if (elementOf(Op.getQuery()) !=
      getHalfType(Op.getPrecision(), Op.getContext()))
    return "it does not multiply in bf16 or f16";
  for (Value Each : {Op.getQuery(), Op.getValue()}) {
    if (shapeOf(Each)[3] % 8 != 0 || shapeOf(Each)[3] > MostFeatures)
      return "the size of a head is not a multiple of 8 up to 128";
    if (shapeOf(Each)[1] > MostTimes)
      return "it has over 2^30 positions";
  }
  // The kernel finds the greatest score, and hides keys, before it scales.
  double Scale = Op.getScale().convertToDouble();
  if (!(Scale >= 1e-30 && Scale <= 1e30))
    return "its scale is not between 1e-30 and 1e30";
  return std::nullopt;
}

std::optional<StringRef> whyNotOnTensorCores(Operation *Op, unsigned Chip) {
  constexpr unsigned FirstWithTensorCores = 80;
  if (Chip < FirstWithTensorCores)
    return "the target has a chip before sm_80";
  if (auto Forward = dyn_cast<AttentionOp>(Op))
    return findObstacle(Forward);
  return findObstacle(cast<AttentionGradOp>(Op));
}

std::optional<StringRef> whyNotFused(Operation *Op) {
  // A warp's registers hold one row of each tensor.
  constexpr int64_t MostFeatures = 1024;
  for (Value Each : Op->getOperands().take_front(3))
    if (shapeOf(Each)[3] > MostFeatures)
      return "the size of a head is over 1024";
  return std::nullopt;
}

namespace {
struct ExpandAttention : impl::ExpandAttentionPassBase<ExpandAttention> {
  using Base::Base;

  std::optional<StringRef> whyPlain(Operation *Op) {
    if (Settings && Settings.getPlainAttention())
      return "the model sets 'attention = plain'";
    return Chip == 0 ? std::nullopt : whyNotFused(Op);
  }

  /// Empty on a CPU's one kernel.
  std::string describePath(Operation *Op) {
    if (std::optional<StringRef> Why = whyPlain(Op))
      return "on the plain path, with scores in memory, since " + Why->str();
    if (Chip == 0)
      return "";
    if (std::optional<StringRef> Why = whyNotOnTensorCores(Op, Chip))
      return "fused in f32, with no scores in memory, and not on tensor cores "
             "since " +
             Why->str();
    return "fused on tensor cores, with no scores in memory";
  }

  /// One remark for each path that the attentions of a step take.
  void explain() {
    std::map<std::string, SmallVector<Location>> Paths;
    for (auto Entry : getOperation().getOps<EntryOp>())
      if (Entry.getKind() == EntryKind::Train)
        for (auto Op : Entry.getOps<AttentionOp>())
          Paths[describePath(Op)].push_back(Op.getLoc());
    Paths.erase("");
    for (const auto &[Path, Places] : Paths)
      emitRemark(Places.front())
          << Places.size()
          << (Places.size() == 1 ? " attention runs " : " attentions run ")
          << Path;
  }

  template <typename OpT>
  void expandAll() {
    getOperation().walk([&](OpT Op) {
      if (!whyPlain(Op))
        return;
      nn::Builder B(Op.getLoc(), Op.getOperation());
      Op->replaceAllUsesWith(expandAttention(B, Op));
      Op.erase();
    });
  }

  void runOnOperation() override {
    Settings = exec::SettingsOp::of(getOperation());
    explain();
    expandAll<AttentionOp>();
    expandAll<AttentionGradOp>();
  }

  exec::SettingsOp Settings;
};
} // namespace

} // namespace ingot
