/// \file
/// Runs a kernel's groups one after another.

#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cpu/Function.h"
#include "compiler/targets/cpu/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_CPULOOPSPASS
#include "compiler/targets/cpu/Passes.h.inc"

static constexpr Remarks Remark("cpu-loops");

/// About the least work that repays handing it to another thread. An element
/// counts once for each pointer.
static constexpr int64_t AccessesPerGrain = 1 << 15, FewestPointers = 4;

static void lower(kernel::FuncOp Kernel) {
  Code C(Kernel.getLoc(), Kernel.getOperation());
  IRRewriter Rewriter(C.getContext());
  cpu::Function Func(C, Kernel.getSymName(),
                     Kernel.getBody()->getArgumentTypes());
  C.loop(Func.Begin, Func.End, 1, [&](Reg Group) {
    Reg Lane = C.index(0);
    Kernel.walk([&](kernel::GroupIdOp Op) { Rewriter.replaceOp(Op, Group); });
    Kernel.walk([&](kernel::LaneIdOp Op) { Rewriter.replaceOp(Op, Lane); });
    Kernel.walk([&](kernel::ReduceLanesOp Op) {
      Rewriter.replaceOp(Op, Op.getValue());
    });
    Rewriter.mergeBlocks(Kernel.getBody(), C.getInsertionBlock(),
                         Func.Pointers);
  });
  LaunchFacts Facts;
  Facts.Groups = Kernel.getGroupsAttr().getInt();
  int64_t Accesses = Kernel.getElementsAttr().getInt() *
                     std::max(FewestPointers, std::ssize(Func.Pointers));
  Facts.Grain = std::max<int64_t>(1, AccessesPerGrain / Accesses);
  Facts.attachTo(Func.Op);
  Kernel.erase();
}

namespace {
struct CpuLoops : impl::CpuLoopsPassBase<CpuLoops> {
  void runOnOperation() override {
    Remark.count(getOperation(), "kernels",
                 llvm::range_size(getOperation().getOps<kernel::FuncOp>()));
    for (auto Kernel :
         llvm::make_early_inc_range(getOperation().getOps<kernel::FuncOp>())) {
      if (Kernel.getLanes() != 1) {
        Kernel.emitOpError("has more than the one lane of a CPU");
        return signalPassFailure();
      }
      lower(Kernel);
    }
  }
};
} // namespace

} // namespace ingot
