include "mlir/Pass/PassBase.td"

def CudaGemmsPass : Pass<"ingot-cuda-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn launches of library routines into gemm commands";
  let description = [{
    Afterwards there is no library routine. One with a bias or an activation has
    left a map routine that applies them in place, for when cuBLASLt will not.
  }];
}

def CudaSubstitutesPass : Pass<"ingot-cuda-substitutes", "::mlir::ModuleOp"> {
  let summary = "Give each library call a kernel to run if the library refuses it";
  let description = [{
    Afterwards each `exec.gemm` and `exec.conv` names its `substitute`, a slow
    kernel that sums in f32 and in a fixed order. Equal calls share one.
  }];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def CudaAttentionPass : Pass<"ingot-cuda-attention", "::mlir::ModuleOp"> {
  let summary = "Turn attention routines into kernels that store no scores";
  let description = [{
    Afterwards there is no attention routine. Each has become one kernel, which
    multiplies on tensor cores where it can, and otherwise in f32. The gradient's
    has blocks of two kinds, so that every element of a result has one owner.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">
  ];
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
