/// \file
/// Flushing changes a value by less than 2^-126, which shows only where an op
/// is singular at 0: log(1e-45) is -103, and log(0) is not finite. Matmuls,
/// softmaxes and norms with an epsilon are not, so most models may be flushed.

#include "compiler/precision/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"

#include <cfloat>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_KEEPSUBNORMALSPASS
#include "compiler/precision/Passes.h.inc"

static constexpr Remarks Remark("keep-subnormals");

/// Beside this, even the root of a subnormal number is lost in rounding.
static constexpr double LeastEpsilon = 0x1p-40;

static bool statesSubnormal(Operation *Op) {
  if (!isa<ConstantOp, DataOp>(Op) || elementOf(Op->getResult(0)).isInteger())
    return false;
  auto Numbers = Op->getAttrOfType<DenseFPElementsAttr>("value");
  auto IsSubnormal = [](const APFloat &Number) {
    return !Number.isZero() && std::abs(Number.convertToDouble()) < FLT_MIN;
  };
  return Numbers.isSplat() ? IsSubnormal(*Numbers.begin())
                           : llvm::any_of(Numbers, IsSubnormal);
}

static bool isEpsilon(Value V) {
  return std::abs(getConstant(V).value_or(0)) >= LeastEpsilon;
}

namespace {

class Analysis {
public:
  explicit Analysis(ModuleOp Module) : Globals(Module) {}

  /// Takes the ops in order. Gives whether flushing could spoil \p Op.
  bool visit(Operation *Op, bool InUpdate);

private:
  bool holdsData(Operation *Op) const;
  bool staysClear(Operation *Op) const;
  bool isData(Value V) const { return !Fixed.contains(V); }
  bool mayBeTiny(Value V) const { return isData(V) && !Clear.contains(V); }

  SymbolTable Globals;
  /// Tables and schedules: what follows from counters, constants and options.
  DenseSet<Value> Fixed;
  /// Data that flushing changes by no more than a rounding.
  DenseSet<Value> Clear;
};

} // namespace

bool Analysis::holdsData(Operation *Op) const {
  if (auto Read = dyn_cast<ReadOp>(Op)) {
    if (std::optional<Variable> Named = findVariable(Op))
      return Named->isWritten() || isData(getOperandFor(Read).get());
    Role Kind = Globals.lookup<GlobalOp>(Read.getGlobal()).getRole();
    return Kind == Role::Input ||
           (Kind != Role::Option && !elementOf(Read).isInteger());
  }
  return isa<GradOp, RandomOp>(Op) ||
         llvm::any_of(Op->getOperands(), [&](Value V) { return isData(V); });
}

bool Analysis::staysClear(Operation *Op) const {
  if (isa<AddOp, SubOp>(Op))
    return llvm::any_of(Op->getOperands(), isEpsilon);
  if (isa<MaximumOp>(Op))
    return llvm::any_of(Op->getOperands(), [](Value V) {
      return getConstant(V).value_or(0) >= LeastEpsilon;
    });
  if (isa<SqrtOp, CastOp>(Op) || Op->hasTrait<Rearranges>())
    return !mayBeTiny(Op->getOperand(0));
  return isa<RandomOp>(Op) || elementOf(Op->getResult(0)).isInteger();
}

bool Analysis::visit(Operation *Op, bool InUpdate) {
  if (!holdsData(Op))
    Fixed.insert_range(Op->getResults());
  else if (Op->getNumResults() == 1 && staysClear(Op))
    Clear.insert(Op->getResult(0));

  if (auto Norm = dyn_cast<NormalizeOp>(Op))
    return Norm.getEpsilon().convertToDouble() < LeastEpsilon;
  if (isa<DivOp, FloorDivOp, ModOp>(Op))
    return mayBeTiny(Op->getOperand(1));
  if (isa<PowOp>(Op) && getConstant(Op->getOperand(1)).value_or(0) >= 1)
    return false;
  // Only a root's derivative is singular, and the update takes none.
  if (isa<LogOp, PowOp>(Op) || (isa<SqrtOp>(Op) && !InUpdate))
    return mayBeTiny(Op->getOperand(0));
  return statesSubnormal(Op);
}

/// m  ->  select(abs(m) < 2^-126, 0, m)
///
/// The least subnormal times 0.9 rounds to itself, so the moments of a weight
/// with no gradient would slow every later step.
static void flushOptimizerState(EntryOp Step, const SymbolTable &Globals) {
  for (auto Write : Step.getOps<WriteOp>()) {
    if (Globals.lookup<GlobalOp>(Write.getGlobal()).getRole() !=
            Role::Optimizer ||
        !elementOf(Write.getValue()).isF32())
      continue;
    auto Rows = Write.getValue().getDefiningOp<PutRowsOp>();
    OpOperand &Stored =
        Rows ? Rows.getUpdatesMutable() : Write.getValueMutable();
    nn::Builder B(Write.getLoc(), Stored.getOwner());
    Expr Next = B(Stored.get());
    Stored.set(B.select(B.compare(Predicate::Lt, apply<AbsOp>(Next), FLT_MIN),
                        0.0, Next));
  }
}

namespace {
struct KeepSubnormals : impl::KeepSubnormalsPassBase<KeepSubnormals> {
  void runOnOperation() override {
    ModuleOp Module = getOperation();
    auto Settings = exec::SettingsOp::of(Module);
    if (!Settings)
      return;
    Analysis Values(Module);
    Operation *First = nullptr;
    bool UpdateTells = false;
    for (auto Entry : Module.getOps<EntryOp>())
      Entry.getBody()->walk<WalkOrder::PreOrder>([&](Operation *Op) {
        bool InUpdate =
            Entry.getKind() == EntryKind::Train && Op->getParentOp() == Entry;
        if (Values.visit(Op, InUpdate)) {
          First = First ? First : Op;
          UpdateTells |= InUpdate;
        }
      });
    if (!First)
      return;
    Settings.setSubnormals(true);
    Remark.decided(
        First->getLoc(),
        "numbers below 1.2e-38 could matter here, so none is taken for 0");
    SymbolTable Globals(Module);
    for (auto Entry : Module.getOps<EntryOp>())
      if (Entry.getKind() == EntryKind::Train && !UpdateTells)
        flushOptimizerState(Entry, Globals);
  }
};
} // namespace

} // namespace ingot
