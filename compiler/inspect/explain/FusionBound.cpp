#include "compiler/inspect/explain/FusionBound.h"

#include "compiler/analysis/Views.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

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

FusionBound findFusionBound(ModuleOp Module) {
  // Unused matmuls and equal ones are not needed.
  OwningOpRef<ModuleOp> Lean = Module.clone();
  IRRewriter Rewriter(Module.getContext());
  DominanceInfo Dominance;
  eliminateCommonSubExpressions(Rewriter, Dominance, *Lean);

  SymbolTable Symbols(*Lean);
  auto Settings = exec::SettingsOp::of(Module);
  int64_t Widest =
      Settings && getHalfType(Settings.getPrecision(), Module.getContext()) ? 2
                                                                            : 4;
  FusionBound Step{.Launches = 1};
  for (auto Entry : Lean->getOps<EntryOp>()) {
    if (Entry.getKind() != EntryKind::Train)
      continue;
    eraseDeadOps(Entry);
    for (Operation &Op : *Entry.getBody()) {
      if (isa<MatmulOp, ConvOp, ConvInputGradOp, ConvWeightGradOp, AttentionOp,
              AttentionGradOp>(Op)) {
        Step.Launches += Entry.getTimes();
        Step.Bytes +=
            static_cast<double>(Entry.getTimes()) * countBytes(Op, Widest);
      } else if (auto Write = dyn_cast<WriteOp>(Op)) {
        Role Kind = Symbols.lookup<GlobalOp>(Write.getGlobal()).getRole();
        Step.Bytes +=
            static_cast<double>(countPasses(Kind) * bytesOf(Write.getValue()));
      }
    }
  }
  return Step;
}

} // namespace ingot
