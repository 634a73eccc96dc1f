/// \file
/// Gives equal fusions one routine.

#include "compiler/planning/Passes.h"
#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_OUTLINEPASS
#include "compiler/planning/Passes.h.inc"

static size_t hashBody(FusionOp Fusion) {
  llvm::hash_code Hash = 0;
  for (Operation &Op : *Fusion.getBody())
    Hash =
        llvm::hash_combine(Hash, OperationEquivalence::computeHash(
                                     &Op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  return Hash;
}

static bool computes(RoutineOp Routine, FusionOp Fusion) {
  return Routine.getSkeleton() == Fusion.getSkeleton() &&
         Routine.getOverwrites() == Fusion.getOverwrites() &&
         OperationEquivalence::isRegionEquivalentTo(
             &Routine.getGraph(), &Fusion.getGraph(),
             OperationEquivalence::IgnoreLocations);
}

namespace {

class Outliner {
public:
  explicit Outliner(ModuleOp Module) : Symbols(Module) {}

  void outline(FusionOp Fusion) {
    OpBuilder B(Fusion);
    Fusion.replaceAllUsesWith(
        CallOp::create(B, Fusion.getLoc(), Fusion.getResultTypes(),
                       findOrAdd(Fusion).getSymName(), Fusion.getInputs()));
    Fusion.erase();
  }

private:
  RoutineOp findOrAdd(FusionOp Fusion) {
    SmallVector<RoutineOp> &Alike = Routines[hashBody(Fusion)];
    for (RoutineOp Routine : Alike)
      if (computes(Routine, Fusion))
        return Routine;
    OpBuilder B(Fusion.getContext());
    std::string Name =
        (stringifySkeleton(Fusion.getSkeleton()) + "_" + Twine(Count++)).str();
    auto Routine = RoutineOp::create(
        B, Fusion.getLoc(), Name, Fusion.getSkeleton(), Fusion.getOverwrites());
    Routine.getGraph().takeBody(Fusion.getGraph());
    Symbols.insert(Routine);
    return Alike.emplace_back(Routine);
  }

  SymbolTable Symbols;
  std::map<size_t, SmallVector<RoutineOp>> Routines;
  unsigned Count = 0;
};

struct Outline : impl::OutlinePassBase<Outline> {
  void runOnOperation() override {
    Outliner Routines(getOperation());
    for (auto Entry : getOperation().getOps<EntryOp>())
      for (auto Fusion : llvm::make_early_inc_range(Entry.getOps<FusionOp>()))
        Routines.outline(Fusion);
  }
};

} // namespace

} // namespace ingot
