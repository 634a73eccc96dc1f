include "mlir/Pass/PassBase.td"

defvar CpuDialects = [
  "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
  "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
  "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
];

def SpreadRowsPass : Pass<"ingot-spread-rows", "::mlir::ModuleOp"> {
  let summary = "Pad the rows of a weight that each turn of a loop multiplies by";
  let description = [{
    Rows that lie whole kibibytes apart crowd the cache, so a matmul would pack
    them in every turn. Afterwards it reads a padded copy in place.
  }];
}

def CpuTemplatesPass : Pass<"ingot-cpu-templates", "::mlir::ModuleOp"> {
  let summary = "Turn matmul and attention routines into tiled CPU functions";
  let description = [{
    Afterwards there is no such routine. Each has become a function over a range
    of groups, which packs blocks into its worker's scratch memory and multiplies
    them with shared register-tile functions.
  }];
  let options = [
    Option<"Width", "width", "unsigned", "8", "Floats in a vector register">,
    Option<"Registers", "registers", "unsigned", "16", "Vector registers">
  ];
  let dependentDialects = CpuDialects;
}

def CpuLoopsPass : Pass<"ingot-cpu-loops", "::mlir::ModuleOp"> {
  let summary = "Turn kernels into CPU functions over a range of groups";
  let description = [{
    Afterwards there is no `kernel.func`, and nothing speaks of groups or lanes.
    A CPU kernel has one lane.
  }];
  let dependentDialects = CpuDialects;
}

def CpuToLLVMPass : Pass<"ingot-cpu-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower CPU functions to the LLVM dialect";
  let description = [{
    Afterwards the module holds only `exec` and `llvm` ops. Exponentials,
    logarithms, `tanh` and `erf` are vector polynomials. Sines, cosines and powers
    call the C library, since their polynomials fail on large arguments.
  }];
  let dependentDialects = CpuDialects # [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"
  ];
}
