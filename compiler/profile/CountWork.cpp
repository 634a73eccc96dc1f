/// \file
/// Copies the work of each routine to the launches that run it.

#include "compiler/budget/Work.h"
#include "compiler/profile/Passes.h"
#include "compiler/support/Labels.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_COUNTWORKPASS
#include "compiler/profile/Passes.h.inc"

namespace {
struct CountWork : impl::CountWorkPassBase<CountWork> {
  void runOnOperation() override {
    WorkTable Routines = countWork(getOperation());
    mlir::Builder B(&getContext());
    auto Count = [&](double Value) {
      return B.getI64IntegerAttr(static_cast<int64_t>(std::min(Value, 0x1p62)));
    };
    for (auto List : getOperation().getOps<exec::CommandsOp>()) {
      if (List.getKind() != nn::EntryKind::Train)
        continue;
      for (auto Launch : List.getOps<exec::LaunchOp>()) {
        Work Done = Routines.lookup(Launch.getKernel());
        Launch->setDiscardableAttr(FlopsAttribute, Count(Done.Flops));
        Launch->setDiscardableAttr(BytesAttribute, Count(Done.Bytes));
      }
    }
  }
};
} // namespace

} // namespace ingot
