/// \file
/// Gives each matmul and attention routine its CPU function.

#include "compiler/targets/cpu/Templates.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cpu/Blocks.h"
#include "compiler/targets/cpu/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_CPUTEMPLATESPASS
#include "compiler/targets/cpu/Passes.h.inc"

static constexpr Remarks Remark("cpu-templates");

static SmallVector<RoutineOp> findTemplated(ModuleOp Module) {
  return llvm::filter_to_vector(
      Module.getOps<RoutineOp>(), [](RoutineOp Routine) {
        return llvm::is_contained({Skeleton::Matmul, Skeleton::Attention},
                                  Routine.getSkeleton());
      });
}

static void emitTemplate(RoutineOp Routine, cpu::Tiles &Multiplier) {
  cpu::BlockWriter Out(Routine, Multiplier);
  llvm::TypeSwitch<Operation *>(*Routine.getOps<Anchor>().begin())
      .Case<MatmulOp, GroupedMatmulOp>(
          [&](auto) { cpu::emitMatmul(Out, Routine); })
      .Case<AttentionOp, AttentionGradOp>(
          [&](auto Op) { cpu::emitAttention(Out, Op); });
  Routine.erase();
}

int64_t cpu::measureScratch(ModuleOp Module, const Processor &For) {
  DialectRegistry Needed;
  createCpuTemplatesPass()->getDependentDialects(Needed);
  for (StringRef Name : Needed.getDialectNames())
    Module.getContext()->getOrLoadDialect(Name);
  OwningOpRef<ModuleOp> Copy = ModuleOp::create(Module.getLoc());
  Tiles Multiplier(*Copy, {For.VectorBits / 32, For.VectorRegisters});
  for (RoutineOp Routine : findTemplated(Module)) {
    Copy->push_back(Routine = Routine.clone());
    emitTemplate(Routine, Multiplier);
  }
  int64_t Most = 0;
  for (Operation &Function : *Copy->getBody())
    Most = std::max(
        Most, LaunchFacts::of(&Function).value_or(LaunchFacts()).ScratchBytes);
  return Most;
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
    SmallVector<RoutineOp> Routines = findTemplated(getOperation());
    for (RoutineOp Routine : Routines)
      emitTemplate(Routine, Multiplier);
    Remark.count(getOperation(), "kernels", std::ssize(Routines));
  }
};
} // namespace

} // namespace ingot
