include "mlir/Pass/PassBase.td"

def CudaGemmsPass : Pass<"ingot-cuda-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn launches of library routines into gemm commands";
  let description = [{
    Afterwards there is no library routine. One with a bias or an activation has
    left a map routine that applies them in place, for when cuBLASLt will not.
  }];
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
