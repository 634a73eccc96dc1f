/// \file
/// Lets the turns of a loop read a weight where it lies.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cpu/BlockSizes.h"
#include "compiler/targets/cpu/Passes.h"
#include "dialects/nn/Loops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SPREADROWSPASS
#include "compiler/targets/cpu/Passes.h.inc"

/// The read of a fixed variable that \p Op would pack in each turn, only
/// because its rows crowd the cache. A lean loop has no memory for a copy.
static ReadOp findCrowded(MatmulOp Op) {
  auto Read = Op.getRhs().getDefiningOp<ReadOp>();
  std::optional<Variable> Named = findVariable(Read);
  if (!Named || Named->Is != Variable::Fixed ||
      cast<LoopOp>(Op->getParentOp()).getLean() || rankOf(Read) != 2 ||
      !elementOf(Read).isF32())
    return {};
  int64_t Rows = shapeOf(Op).front(), Stride = shapeOf(Read).back();
  auto Reads = [&](ReadOp Each) {
    return Each.getGlobal() == Read.getGlobal();
  };
  return !cpu::servesAsRight(Stride, Rows) &&
                 cpu::servesAsRight(Stride + cpu::FloatsPerCacheLine, Rows) &&
                 llvm::count_if(Op->getBlock()->getOps<ReadOp>(), Reads) == 1
             ? Read
             : ReadOp();
}

static void spread(ReadOp Read) {
  Shape Sizes(shapeOf(Read));
  OpOperand &Outside = getOperandFor(Read);
  nn::Builder B(Read.getLoc(), Outside.getOwner());
  Outside.set(
      B.pad(B.reshape(Outside.get(), Sizes), 1, 0, cpu::FloatsPerCacheLine));
  Read.getResult().setType(typeOf(Outside.get()));
  B.setInsertionPointAfter(Read);
  Value Exact = B.slice(Read, 1, 0, Sizes.back());
  Read.getResult().replaceAllUsesExcept(Exact, Exact.getDefiningOp());
}

namespace {
struct SpreadRows : impl::SpreadRowsPassBase<SpreadRows> {
  void runOnOperation() override {
    int64_t Count = 0;
    getOperation().walk([&](MatmulOp Op) {
      if (ReadOp Read = findCrowded(Op)) {
        spread(Read);
        ++Count;
      }
    });
    Remarks("spread-rows").count(getOperation(), "weights", Count);
  }
};
} // namespace

} // namespace ingot
