include "mlir/Pass/PassBase.td"

def CudaGemmsPass : Pass<"ingot-cuda-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn launches of library routines into gemm commands";
  let description = [{
    Afterwards there is no library routine. One with a bias or an activation has
    left a map routine that applies them in place, for when cuBLASLt will not.
  }];
}

def CudaAttentionPass : Pass<"ingot-cuda-attention", "::mlir::ModuleOp"> {
  let summary = "Turn attention routines into tensor-core kernels";
  let description = [{
    Afterwards there is no attention routine. Each has become one kernel, which
    uses shared memory and NVVM's intrinsics. The gradient's has blocks of two
    kinds, so that every element of a result has one owner.
  }];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def CudaToNVVMPass : Pass<"ingot-cuda-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Lower kernels to the NVVM and LLVM dialects";
  let description = [{
    Afterwards the module holds only `exec`, `llvm` and `nvvm` ops. A group is a
    block and a lane a thread. Lanes reduce by warp shuffles, and then through
    shared memory. Sines, cosines, powers and remainders call libdevice.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}
