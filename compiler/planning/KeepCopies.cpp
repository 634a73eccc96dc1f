/// \file
/// Rounds each weight once, when it is updated, so that it travels in 16 bits.

#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_KEEPCOPIESPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("keep-copies");

/// Whether \p Op only rearranges or joins its operands.
static bool isView(Operation *Op) {
  return isa<ReshapeOp, TransposeOp, SliceOp, ConcatOp>(Op);
}

namespace {

class Copier {
public:
  Copier(exec::SettingsOp Settings, Type Half)
      : Symbols(Settings.getParentOp()), Half(Half),
        MovesMasters(Settings.getOffload() == Offload::Optimizer),
        B(Settings.getLoc(), Settings.getContext()) {}

  void replaceCasts(EntryOp Entry);
  /// Has \p Entry write the copy of each weight that it sets or starts from.
  void refresh(EntryOp Entry);
  int64_t count() const { return static_cast<int64_t>(Copies.size()); }

private:
  GlobalOp findWeight(Value V) const;
  bool isOfWeights(Value V) const;
  GlobalOp getCopy(GlobalOp Weight);
  Value narrow(Value Wide);

  SymbolTable Symbols;
  Type Half;
  bool MovesMasters;
  nn::Builder B;
  llvm::MapVector<GlobalOp, GlobalOp> Copies;
};

} // namespace

/// The parameter that \p V reads, if that should have a copy.
GlobalOp Copier::findWeight(Value V) const {
  ReadOp Read = findGlobalRead(V);
  auto Global = Read ? Symbols.lookup<GlobalOp>(Read.getGlobal()) : GlobalOp();
  bool Travels =
      Global && Global.getRole() == Role::Parameter &&
      (Global.getWhole() ? Global.getWhole() == Read.getType()
                         : Global.getOffloaded() ||
                               (MovesMasters && isLarge(Global.getType())));
  return Travels ? Global : GlobalOp();
}

bool Copier::isOfWeights(Value V) const {
  Operation *Op = V.getDefiningOp();
  if (!isView(Op))
    return findWeight(V) || isa<ConstantOp>(Op);
  return llvm::all_of(Op->getOperands(),
                      [&](Value Each) { return isOfWeights(Each); });
}

GlobalOp Copier::getCopy(GlobalOp Weight) {
  GlobalOp &Copy = Copies[Weight];
  if (Copy)
    return Copy;
  auto Narrow = [&](Type Wide) {
    return cast<RankedTensorType>(Wide).clone(Half);
  };
  Copy = Weight.clone();
  Copy.setRole(Role::Scratch);
  Copy.setSymName(GlobalOp::getSymbolFor(Role::Scratch, Weight.getSymName()));
  Copy.setType(Narrow(Weight.getType()));
  if (std::optional<Type> Whole = Weight.getWhole())
    Copy.setWhole(Narrow(*Whole));
  Weight.setOffloaded(Weight.getOffloaded() || MovesMasters);
  Symbols.insert(
      Copy, (*Weight.getParentOp().getOps<EntryOp>().begin())->getIterator());
  return Copy;
}

Value Copier::narrow(Value Wide) {
  Operation *Op = Wide.getDefiningOp();
  if (isView(Op))
    return B.cloneOn(
        Op,
        llvm::map_to_vector(Op->getOperands(),
                            [&](Value Each) { return narrow(Each); }),
        typeOf(Wide).clone(Half));
  GlobalOp Weight = findWeight(Wide);
  if (!Weight)
    return B.convert(Wide, Half);
  ReadOp Old = findGlobalRead(Wide);
  OpBuilder Outside(Old);
  Value Copy = ReadOp::create(Outside, Old.getLoc(), Old.getType().clone(Half),
                              getCopy(Weight).getSymName());
  return B.reshape(bringInto(B.getBlock(), Copy), shapeOf(Wide));
}

void Copier::replaceCasts(EntryOp Entry) {
  for (Block *Graph : listGraphs(Entry))
    for (CastOp Cast : llvm::to_vector(Graph->getOps<CastOp>())) {
      if (elementOf(Cast) != Half || !getNarrowed(Cast) ||
          !isOfWeights(Cast.getInput()))
        continue;
      B.setLoc(Cast.getLoc());
      B.setInsertionPoint(Cast);
      Cast.replaceAllUsesWith(narrow(Cast.getInput()));
    }
  eraseDeadOps(Entry);
}

void Copier::refresh(EntryOp Entry) {
  auto Write = [&](GlobalOp Copy, Value Weight) {
    WriteOp::create(B, Copy.getSymName(), B.convert(Weight, Half), Value());
  };
  if (Entry.getKind() == EntryKind::Prepare) {
    B.setInsertionPointToEnd(Entry.getBody());
    for (auto [Weight, Copy] : Copies) {
      B.setLoc(Weight.getLoc());
      Write(Copy, B.make<ReadOp>(Weight.getType(), Weight.getSymName()));
    }
  } else if (trains(Entry.getKind())) {
    for (WriteOp Update : llvm::to_vector(Entry.getOps<WriteOp>())) {
      B.setLoc(Update.getLoc());
      B.setInsertionPointAfter(Update);
      if (GlobalOp Copy =
              Copies.lookup(Symbols.lookup<GlobalOp>(Update.getGlobal())))
        Write(Copy, Update.getValue());
    }
  }
}

namespace {
struct KeepCopies : impl::KeepCopiesPassBase<KeepCopies> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    Type Half = Settings && Settings.streams()
                    ? getHalfType(Settings.getPrecision(), &getContext())
                    : Type();
    if (!Half)
      return markAllAnalysesPreserved();
    Copier Copies(Settings, Half);
    // The other entries run in processes that have not made the copies.
    for (auto Entry : getOperation().getOps<EntryOp>())
      if (trains(Entry.getKind()) || Entry.getKind() == EntryKind::Evaluate)
        Copies.replaceCasts(Entry);
    for (auto Entry : getOperation().getOps<EntryOp>())
      Copies.refresh(Entry);
    Remark.decided(
        Settings.getLoc(),
        "the update keeps a copy of {0} in {1}, and the layers read that",
        formatNoun(Copies.count(), "parameter", "parameters"),
        stringifyPrecision(Settings.getPrecision()));
  }
};
} // namespace

} // namespace ingot
