/// \file
/// Only a GPU can show that the tensor-core kernel has the right fragment
/// layouts. So each run starts by comparing it with the plain path.

#include "compiler/graph/ExpandAttention.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/Passes.h"
#include "compiler/targets/cuda/SelectAttention.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_CHECKATTENTIONPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("check-attention");

/// More than the longest tile, and a multiple of none, so that both buffers of
/// a kernel are reused and its last tile is ragged.
static constexpr int64_t Time = 136;

static constexpr StringLiteral Complaint =
    "the fused attention kernel and the plain path disagree on this GPU; build "
    "the model again with -D attention=plain, or put 'attention = plain' in "
    "its 'train' block";

namespace {

/// What shapes a kernel's code, apart from the lengths.
struct Variant {
  Precision Format;
  int64_t Size, ValueSize;
  /// Whatever else reads a tensor for each score finds its place as a mask
  /// does.
  bool Causal, Masked;

  auto operator<=>(const Variant &) const = default;
};

/// Builds one variant's case in both ways.
class Comparison {
public:
  Comparison(nn::Builder &B, Variant Kind)
      : B(B), Kind(Kind), Half(getHalfType(Kind.Format, B.getContext())),
        Agrees(B.constant(1, B.getI1Type())) {}

  /// A boolean scalar.
  Value build(bool WithGradient);

private:
  Expr drawUniform(ArrayRef<int64_t> Sizes);
  void compare(ValueRange Fused, ValueRange Plain);

  nn::Builder &B;
  Variant Kind;
  Type Half;
  Value Agrees;
};

} // namespace

Expr Comparison::drawUniform(ArrayRef<int64_t> Sizes) {
  Expr Zero = B.integer(0, B.getI64Type());
  return B.make<RandomOp>(
      RankedTensorType::get(Sizes, B.getF32Type()), Distribution::Uniform, Zero,
      B.integer(std::ssize(Sizes), B.getI32Type()), Zero, Zero);
}

/// Each path rounds its weights or slopes and then its result, by half a last
/// place each time. That makes two last places of the largest element, and the
/// limit is twice that. A wrong layout errs by about that element itself.
void Comparison::compare(ValueRange Fused, ValueRange Plain) {
  double Limit = 4 * (Half.isBF16() ? 0x1p-7 : 0x1p-10);
  auto Largest = [&](Expr Of) {
    return B.reduceAll(Reduction::Max, apply<AbsOp>(Of));
  };
  for (auto [Got, Want] : llvm::zip_equal(Fused, Plain))
    Agrees = B.binary<AndOp>(
        Agrees, B.compare(Predicate::Le, Largest(B.toF32(Got) - B.toF32(Want)),
                          Largest(B.toF32(Want)) * Limit));
}

Value Comparison::build(bool WithGradient) {
  int64_t D = Kind.Size, E = Kind.ValueSize;
  Expr All =
      B.convert(drawUniform({1, Time, 1, 2 * (D + E)}) * 2.0 - 1.0, Half);
  Expr Q = B.slice(All, 3, 0, D), K = B.slice(All, 3, D, D),
       V = B.slice(All, 3, 2 * D, E);
  // The scores have a variance of 1.
  Scoring Rule{Kind.Causal, 3 / std::sqrt(D), Kind.Format};
  if (Kind.Masked)
    Rule.Mask =
        B.broadcast(B.compare(Predicate::Lt, drawUniform({Time, Time}), 0.7),
                    {1, 1, Time, Time});

  auto Forward = AttentionOp::create(B, ValueRange{Q, K, V}, Rule);
  SmallVector<Value> Plain = expandAttention(B, Forward);
  compare(Forward.getResults(), Plain);
  if (!WithGradient)
    return Agrees;

  Expr Gradient = B.slice(All, 3, 2 * D + E, E);
  Expr Delta =
      B.reduce(Reduction::Sum, B.toF32(Gradient) * B.toF32(Plain[0]), 3);
  auto Backward = AttentionGradOp::create(
      B, ValueRange{Q, K, V, Gradient, Plain[1], B.transpose(Delta)}, Rule);
  compare(Backward.getResults(), expandAttention(B, Backward));
  return Agrees;
}

template <typename OpT>
static Variant variantOf(OpT Op) {
  return {Op.getPrecision(), shapeOf(Op.getKey()).back(),
          shapeOf(Op.getValue()).back(), Op.getCausal(),
          Scoring::of(Op).changes()};
}

static void addCheck(EntryOp Initialize, int64_t Number,
                     const std::map<Variant, bool> &Variants) {
  nn::Builder B(Initialize.getLoc(), Initialize.getContext());
  B.setInsertionPointToEnd(Initialize.getBody());
  Expr Code = B.integer(abi::NoFault, B.getI32Type());
  Expr Failed = B.integer(abi::FirstCheckFault + Number, B.getI32Type());
  for (auto [Kind, WithGradient] : Variants)
    Code = B.select(Comparison(B, Kind).build(WithGradient), Code, Failed);
  WriteOp::create(B, GlobalOp::getSymbolFor(Role::Report, abi::report::Fault),
                  Code, Value());
}

/// To each of \p Starts, the entries with which a process begins.
static void addChecks(ArrayRef<EntryOp> Starts,
                      const std::map<Variant, bool> &Variants) {
  EntryOp First = Starts.front();
  nn::Builder B(First.getLoc(), First.getOperation());
  auto Earlier = llvm::to_vector(First.getParentOp().getOps<exec::CheckOp>());
  if (!Earlier.empty())
    B.setInsertionPointAfter(Earlier.back());
  exec::CheckOp::create(B, "", "", 0, 0, B.getStringAttr(Complaint));
  Remark.passed(First.getLoc(), "each start compares {0} with the plain path",
                formatNoun(std::ssize(Variants), "attention kernel",
                           "attention kernels"));
  for (EntryOp Each : Starts)
    addCheck(Each, std::ssize(Earlier), Variants);
}

namespace {
struct CheckAttention : impl::CheckAttentionPassBase<CheckAttention> {
  using Base::Base;

  void runOnOperation() override {
    std::map<Variant, bool> Variants;
    getOperation().walk([&](Operation *Op) {
      if (!isa<AttentionOp, AttentionGradOp>(Op) ||
          whyNotOnTensorCores(Op, Chip))
        return;
      if (auto Forward = dyn_cast<AttentionOp>(Op))
        Variants.try_emplace(variantOf(Forward), false);
      else
        Variants[variantOf(cast<AttentionGradOp>(Op))] = true;
    });
    auto Starts = llvm::filter_to_vector(
        getOperation().getOps<EntryOp>(), [](EntryOp Entry) {
          return Entry.getKind() == EntryKind::Initialize ||
                 Entry.getKind() == EntryKind::Serve;
        });
    if (!Starts.empty() && !Variants.empty() &&
        getOperation().lookupSymbol(
            GlobalOp::getSymbolFor(Role::Report, abi::report::Fault)))
      addChecks(Starts, Variants);
  }
};
} // namespace

} // namespace ingot
