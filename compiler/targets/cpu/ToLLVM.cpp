/// \file
/// A CPU adds nothing to the lowering that all targets share.

#include "compiler/codegen/ToLLVM.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cpu/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ingot {

#define GEN_PASS_DEF_CPUTOLLVMPASS
#include "compiler/targets/cpu/Passes.h.inc"

static constexpr Remarks Remark("cpu-to-llvm");

namespace {
struct CpuToLLVM : impl::CpuToLLVMPassBase<CpuToLLVM> {
  void runOnOperation() override {
    Remark.count(getOperation(), "functions",
                 llvm::range_size(getOperation().getOps<mlir::func::FuncOp>()));
    if (failed(convertToLLVM(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace ingot
