#include "compiler/inspect/explain/FusionBound.h"

#include "compiler/analysis/Launches.h"
#include "compiler/analysis/Views.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// What is broadcast counts once, and no element has more than \p Widest bytes.
static double countBytes(Operation &Matmul, int64_t Widest) {
  double Bytes = 0;
  for (ValueRange Values :
       {ValueRange(Matmul.getOperands()), ValueRange(Matmul.getResults())})
    for (Value V : Values)
      Bytes +=
          static_cast<double>(std::min(countOf(V), countOf(View::of(V).Base)) *
                              std::min(bytesOf(elementOf(V)), Widest));
  return Bytes;
}

/// How often an update passes over a global: it reads and writes any state, and
/// reads a parameter's gradient too.
static int64_t countPasses(Role Kind) {
  if (Kind == Role::Parameter)
    return 3;
  return llvm::is_contained({Role::Optimizer, Role::State, Role::Average}, Kind)
             ? 2
             : 0;
}

static bool isContraction(Operation *Op) {
  return isa<MatmulOp, ExpertsOp, ExpertsGradOp, ConvOp, ConvInputGradOp,
             ConvWeightGradOp, AttentionOp, AttentionGradOp>(Op);
}

/// Of those among \p Ops that compute the same, the first.
static SmallVector<Operation *> findDistinct(ArrayRef<Operation *> Ops) {
  SmallVector<Value> Results;
  for (Operation *Op : Ops)
    Results.push_back(Op->getResult(0));
  DenseMap<Operation *, llvm::hash_code> Hashes;
  auto HashOf = [&](Value V) {
    return llvm::hash_combine(Hashes.at(V.getDefiningOp()),
                              cast<OpResult>(V).getResultNumber());
  };
  for (Operation *Op : inBlockOrder(findBackwardSlice(Results)))
    Hashes[Op] = OperationEquivalence::computeHash(
        Op, HashOf, OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
  DenseSet<llvm::hash_code> Seen;
  SmallVector<Operation *> Distinct;
  for (Operation *Op : Ops)
    if (Seen.insert(Hashes.at(Op)).second)
      Distinct.push_back(Op);
  return Distinct;
}

FusionBound findFusionBound(ModuleOp Module) {
  SymbolTable Symbols(Module);
  auto Settings = exec::SettingsOp::of(Module);
  int64_t Widest =
      Settings && getHalfType(Settings.getPrecision(), Module.getContext()) ? 2
                                                                            : 4;
  FusionBound Step{.Launches = 1};
  for (Block *Graph : listGraphs(Module)) {
    if (!isInStep(Graph->getParentOp()))
      continue;
    SmallVector<Operation *> Contractions;
    for (Operation &Op : *Graph) {
      if (isContraction(&Op)) {
        Contractions.push_back(&Op);
      } else if (auto Write = dyn_cast<WriteOp>(Op);
                 Write && !findVariable(Write)) {
        Role Kind = Symbols.lookup<GlobalOp>(Write.getGlobal()).getRole();
        Step.Bytes +=
            static_cast<double>(countPasses(Kind) * bytesOf(Write.getValue()));
      }
    }
    for (Operation *Op : findDistinct(Contractions)) {
      Step.Launches += countRuns(Op);
      Step.Bytes +=
          static_cast<double>(countRuns(Op)) * countBytes(*Op, Widest);
    }
  }
  return Step;
}

} // namespace ingot
