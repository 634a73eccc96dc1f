/// \file
/// Gives equal fusions one routine.

#include "compiler/planning/Passes.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_OUTLINEPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("outline");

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

/// The ops of \p Routine that compute, each named once.
static std::string listOps(RoutineOp Routine) {
  llvm::SetVector<StringRef> Names;
  for (Operation &Op : Routine.getBody()->without_terminator())
    if (auto Each = dyn_cast<Inlinable>(Op); !Each || Each.getCost() > 0)
      Names.insert(Op.getName().stripDialect());
  return Names.empty()
             ? "a copy"
             : llvm::formatv("{0}", llvm::iterator_range(Names)).str();
}

namespace {

class Outliner {
public:
  explicit Outliner(ModuleOp Module) : Symbols(Module) {}

  void outline(FusionOp Fusion) {
    OpBuilder B(Fusion);
    Location Loc = withOps(Fusion.getLoc(), listLocations(*Fusion.getBody()));
    RoutineOp Routine = findOrAdd(Fusion);
    if (Remarks::areHeard(B.getContext()) && isInStep(Fusion))
      Remark.passed(Fusion.getLoc(), "{0} computes {1}", Routine.getSymName(),
                    listOps(Routine));
    Fusion.replaceAllUsesWith(CallOp::create(B, Loc, Fusion.getResultTypes(),
                                             Routine.getSymName(),
                                             Fusion.getInputs()));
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
    int64_t Calls = 0;
    for (auto Entry : getOperation().getOps<EntryOp>())
      Entry.walk([&](FusionOp Fusion) {
        Routines.outline(Fusion);
        ++Calls;
      });
    int64_t Distinct = llvm::range_size(getOperation().getOps<RoutineOp>());
    if (Distinct < Calls)
      Remark.decided(
          getOperation(),
          "the {0} kernels of training, evaluation and initialization "
          "need code for only {1}, since the rest are equal to those",
          Calls, Distinct);
    Remark.count(getOperation(), "routines", Distinct);
  }
};

} // namespace

} // namespace ingot
