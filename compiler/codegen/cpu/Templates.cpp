/// \file
/// Gives each product and attention routine its CPU function.

#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/cpu/Blocks.h"
#include "compiler/codegen/cpu/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_CPUTEMPLATESPASS
#include "compiler/codegen/cpu/Passes.h.inc"

static void emitTemplate(RoutineOp Routine, cpu::Tiles &Multiplier) {
  cpu::BlockWriter Out(Routine, Multiplier);
  llvm::TypeSwitch<Operation *>(*Routine.getOps<Anchor>().begin())
      .Case([&](MatmulOp Op) { cpu::emitProduct(Out, Routine, Op); })
      .Case<AttentionOp, AttentionGradOp>(
          [&](auto Op) { cpu::emitAttention(Out, Op); });
  Routine.erase();
}

namespace {
struct CpuTemplates : impl::CpuTemplatesPassBase<CpuTemplates> {
  using Base::Base;

  void runOnOperation() override {
    if (!llvm::is_contained({4U, 8U, 16U}, Width) || Registers < 8) {
      getOperation().emitError(
          "tiles need at least 8 registers of 4, 8 or 16 floats");
      return signalPassFailure();
    }
    cpu::Tiles Multiplier(getOperation(), {Width, Registers});
    for (auto Routine : llvm::to_vector(getOperation().getOps<RoutineOp>()))
      if (Routine.getSkeleton() == Skeleton::Product ||
          Routine.getSkeleton() == Skeleton::Attention)
        emitTemplate(Routine, Multiplier);
  }
};
} // namespace

} // namespace ingot
