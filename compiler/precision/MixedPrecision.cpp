/// \file
/// Arithmetic stays in f32, and an activation is rounded by a cast to 16 bits
/// and back. Autodiff mirrors that pair, so the activation's gradient is summed
/// in f32 and then rounded once. A matmul rounds its weight itself, so no cast
/// lies between a parameter and its gradient.

#include "compiler/analysis/Views.h"
#include "compiler/precision/Classes.h"
#include "compiler/precision/Passes.h"
#include "compiler/precision/Rounding.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_MIXEDPRECISIONPASS
#include "compiler/precision/Passes.h.inc"

static constexpr Remarks Remark("mixed-precision");

// Neither cast is folded yet: two users of one 16-bit value would have their
// gradients added in 16 bits.

static CastOp narrow(OpBuilder &B, Location Loc, Value Wide, Type Half) {
  auto Cast = CastOp::create(B, Loc, typeOf(Wide).clone(Half), Wide);
  // The derivative of a pinned op must not read its result back rounded.
  Operation *Source = View::dense(Wide).Base.getDefiningOp();
  if (!Source || !Source->hasAttr(PinnedAttribute))
    Cast->setAttr(StoredAttribute, B.getUnitAttr());
  return Cast;
}

static CastOp widen(OpBuilder &B, Location Loc, Value Narrow) {
  return CastOp::create(B, Loc, typeOf(Narrow).clone(B.getF32Type()), Narrow);
}

/// Gives \p Result the type \p Half, and its users an f32 copy.
static void retype(Value Result, Type Half) {
  OpBuilder B(Result.getContext());
  B.setInsertionPointAfterValue(Result);
  Result.setType(typeOf(Result).clone(Half));
  CastOp Wide = widen(B, Result.getLoc(), Result);
  Result.replaceAllUsesExcept(Wide, Wide);
}

static void roundExcept(Value Wide, Type Half,
                        const DenseSet<Operation *> &Exact) {
  OpBuilder B(Wide.getContext());
  B.setInsertionPointAfterValue(Wide);
  CastOp Narrow = narrow(B, Wide.getLoc(), Wide, Half);
  Wide.replaceUsesWithIf(widen(B, Wide.getLoc(), Narrow), [&](OpOperand &Use) {
    return Use.getOwner() != Narrow && !Exact.contains(Use.getOwner());
  });
}

/// Other users of an operand, such as a loss, still see it in f32.
static void roundOperands(Operation *Op, const Origins &From, Type Half) {
  OpBuilder B(Op);
  bool IsAttention = getPrecisionClass(Op) == PrecisionClass::Attention;
  for (OpOperand &Use : Op->getOpOperands()) {
    Value Wide = Use.get();
    if (isPerScore(Use))
      continue;
    if (IsAttention && elementOf(Wide).isF32())
      Use.set(narrow(B, Op->getLoc(), Wide, Half));
    else if (From[Wide].isActivation())
      Use.set(widen(B, Op->getLoc(), narrow(B, Op->getLoc(), Wide, Half)));
  }
}

namespace {

class Lowering {
public:
  Lowering(exec::SettingsOp Settings, ModuleOp Module)
      : Module(Module), Globals(Module), Loc(Settings.getLoc()),
        Format(Settings.getPrecision()),
        Half(getHalfType(Format, Module.getContext())) {}

  void run() {
    for (auto Entry : Module.getOps<EntryOp>()) {
      Origins From(Entry, Globals);
      for (auto Grad : Entry.getOps<GradOp>())
        lower(*Grad.getBody(), From,
              /*Explains=*/isInStep(Grad) && !Grad.getWhole() &&
                  !Grad.getSeeds().empty());
      if (Entry.getKind() == EntryKind::Evaluate ||
          Entry.getKind() == EntryKind::Predict)
        lower(*Entry.getBody(), From, /*Explains=*/false);
    }
    if (Half)
      narrowFrozen();
  }

private:
  void lower(Block &Forward, const Origins &From, bool Explains);
  void explain(Block &Forward, const Origins &From, size_t Lowered) const;
  void narrowFrozen();

  ModuleOp Module;
  SymbolTable Globals;
  Location Loc;
  Precision Format;
  /// Null for tf32.
  Type Half;
};

} // namespace

void Lowering::explain(Block &Forward, const Origins &From,
                       size_t Lowered) const {
  SmallVector<Operation *> Exact;
  for (auto Op : Forward.getOps<Classified>())
    if (multiplies(Op.getPrecisionClass()) && !From.isLowered(Op))
      Exact.push_back(Op);
  Remark.decided(
      Loc,
      "{0} of {1} matmuls and attentions multiply in {2} and sum in f32{3}",
      Lowered, Lowered + Exact.size(), stringifyPrecision(Format),
      Half ? ", and their activations are stored in 16 bits"
           : " on CUDA; a CPU has no tf32, and uses f32");
  for (Operation *Op : Exact)
    Remark.declined(Op->getLoc(), "this matmul is left as it is: {0}",
                    From.whyExact(Op));
}

void Lowering::lower(Block &Forward, const Origins &From, bool Explains) {
  for (auto Loop : Forward.getOps<LoopOp>())
    lower(*Loop.getBody(), From, /*Explains=*/false);
  // All is decided first, since the origins know nothing of the new casts.
  auto Matmuls =
      llvm::filter_to_vector(Forward.getOps<Classified>(),
                             [&](Classified Op) { return From.isLowered(Op); });
  auto [Stored, Exact] = findRoundings(Forward, From);
  if (Explains)
    explain(Forward, From, Matmuls.size());

  for (Classified Op : Matmuls)
    Op.multiplyIn(Format);
  if (!Half)
    return;
  for (Classified Op : Matmuls)
    roundOperands(Op, From, Half);
  for (Classified Op : Matmuls)
    if (Op.getPrecisionClass() == PrecisionClass::Attention)
      retype(Op->getResult(0), Half);
  for (Value Activation : Stored)
    roundExcept(Activation, Half, Exact);
}

/// One that a pinned call reads stays f32.
void Lowering::narrowFrozen() {
  DenseSet<StringRef> Narrowed;
  for (auto Global : Module.getOps<GlobalOp>())
    if (Global.getRole() == Role::Frozen &&
        cast<RankedTensorType>(Global.getType()).getElementType().isF32())
      Narrowed.insert(Global.getSymName());
  Module.walk([&](ReadOp Read) {
    if (llvm::any_of(Read->getUsers(), [](Operation *User) {
          return User->hasAttr(PinnedAttribute);
        }))
      Narrowed.erase(Read.getGlobal());
  });
  if (Narrowed.empty())
    return;

  for (auto Global : Module.getOps<GlobalOp>())
    if (Narrowed.contains(Global.getSymName()))
      Global.setType(cast<RankedTensorType>(Global.getType()).clone(Half));
  Module.walk([&](ReadOp Read) {
    if (Narrowed.contains(Read.getGlobal()))
      retype(Read, Half);
  });
  Module.walk([&](WriteOp Write) {
    if (!Narrowed.contains(Write.getGlobal()))
      return;
    OpBuilder B(Write);
    Value Wide = Write.getValue();
    Write.getValueMutable().assign(
        CastOp::create(B, Write.getLoc(), typeOf(Wide).clone(Half), Wide));
  });
  Remark.decided(Loc, "{0} held in {1}",
                 formatNoun(std::ssize(Narrowed), "frozen parameter is",
                            "frozen parameters are"),
                 stringifyPrecision(Format));
}

namespace {
struct MixedPrecision : impl::MixedPrecisionPassBase<MixedPrecision> {
  void getDependentDialects(DialectRegistry &Registry) const override {
    registerPrecisionClasses(Registry);
  }

  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (Settings && Settings.getPrecision() != Precision::F32)
      Lowering(Settings, getOperation()).run();
    getOperation().walk([](Operation *Op) { Op->removeAttr(PinnedAttribute); });
  }
};
} // namespace

} // namespace ingot
