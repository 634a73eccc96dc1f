include "mlir/Pass/PassBase.td"

def JoinMatmulsPass : Pass<"ingot-join-matmuls", "::mlir::ModuleOp"> {
  let summary = "Multiply an input by all its weights at once";
  let description = [{
    16-bit matmuls of one input, each by a parameter of its own and with no bias,
    have become slices of one. With accumulation or replicas their gradients must
    be copied apart, so there it joins only those that still move fewer bytes.
  }];
}

def SelectAttentionPass : Pass<"ingot-select-attention", "::mlir::ModuleOp"> {
  let summary = "Choose the kernel for each attention";
  let description = [{
    Afterwards there is a kernel for every attention op that is left. One whose
    heads are too large for any has taken the plain path.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">
  ];
}

def CheckAttentionPass : Pass<"ingot-check-attention", "::mlir::ModuleOp"> {
  let summary = "Compare the attention kernel with the plain path at each start";
  let description = [{
    For each kind of attention that runs on tensor cores, the `initialize` entry
    now computes a small case in both ways, and reports a fault if they differ by
    more than rounding.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">
  ];
}

def SelectConvolutionsPass : Pass<"ingot-select-convolutions", "::mlir::ModuleOp"> {
  let summary = "Turn convolutions and their gradients into library calls";
  let description = [{
    Those with a size that does not fit in 32 bits are left to the generic
    lowering. A call's result has the type of its operands, so one of 16 bits whose
    sums are needed in f32 has become matmuls of patches instead. Before sm_80 it
    is a call in TensorFloat-32, on widened operands.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">
  ];
}

def SortScattersPass : Pass<"ingot-sort-scatters", "::mlir::ModuleOp"> {
  let summary = "Compute an embedding's gradient from its sorted indices";
  let description = [{
    An `nn.scatter_add` of over 64 updates has become a sort of its indices,
    and sums over the runs of equal ones. Those fuse with what reads the gradient.
  }];
}

def PackAttentionPass : Pass<"ingot-pack-attention", "::mlir::ModuleOp"> {
  let summary = "Have attention store its gradients side by side";
  let description = [{
    A concatenation of the three results of an `nn.attention_grad`, in their
    order and by whole heads, has become that op's one packed result.
  }];
}

def GroupHeadsPass : Pass<"ingot-group-heads", "::mlir::ModuleOp"> {
  let summary = "Have attention sum the gradients of heads that share a key and a value";
  let description = [{
    An `nn.attention_grad` on tensor cores now takes one head of the key and the
    value for each group of up to 8 that repeat it.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">
  ];
}

def OnlineSoftmaxPass : Pass<"ingot-online-softmax", "::mlir::ModuleOp"> {
  let summary = "Find a long row's greatest element and its sum of powers in one pass";
  let description = [{
    Each such `sum(exp(x - max(x)))` has become an `expsum`. What a mask leaves of
    the rows' losses is stored, so that their kernel can skip the other rows.
  }];
  let options = [
    Option<"LeastColumns", "columns", "unsigned", "1024",
           "The shortest rows that it takes">
  ];
}

def PadMatmulsPass : Pass<"ingot-pad-matmuls", "::mlir::ModuleOp"> {
  let summary = "Round up the long, odd axis of 16-bit matmuls";
  let description = [{
    A matmul whose many columns are no multiple of 8 gains some, up to a multiple
    of 64. So do the elementwise ops, reductions and matmuls that follow from it,
    which mask the padding. All other users take a slice.
  }];
  let options = [
    Option<"LeastColumns", "columns", "unsigned", "1024",
           "The fewest columns that are worth padding">
  ];
}

def SelectGemmsPass : Pass<"ingot-select-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn matmuls into library calls, with what those can absorb";
  let description = [{
    Afterwards an `nn.matmul` is left only for 16-bit patches, from sm_80 on.
    Transposes, slices and broadcasts of operands have become strides where a library allows. A bias, a tensor that is
    added and a ReLU have joined the call. Except in f32, for which its `tanh` is
    too coarse, so has a tanh-GELU. In 16 bits so have that GELU's gradient, and a
    bias's gradient that no kernel of the model's own could sum on its way.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">,
    Option<"WorkspaceBytes", "workspace", "unsigned", "4194304",
           "The memory that each call may use">
  ];
}

def RelaxMathPass : Pass<"ingot-relax-math", "::mlir::ModuleOp"> {
  let summary = "Approximate what is rounded to 16 bits anyway";
  let description = [{
    Exponentials, sigmoids, divisions and inverse roots that reach nothing in f32
    are marked `nn.approximate`. So is a `tanh` that is only multiplied on its way
    to bf16, and an `erf` that is added to 1, as in GELU. A `tanh` that is added to 1
    has become a sigmoid.
  }];
}

def FuseHorizontallyPass : Pass<"ingot-fuse-horizontally", "::mlir::ModuleOp"> {
  let summary = "Bring together the kernels of a step that can share a launch";
  let description = [{
    Afterwards calls that have one `nn.concurrent` number are neighbours, and none depends
    on another. They are all maps, all rows or all columns. Their temporaries live
    longer for it, but the arena grows by no more than 1/64.
  }];
}

def MergeLaunchesPass : Pass<"ingot-merge-launches", "::mlir::ModuleOp"> {
  let summary = "Run each horizontal group as one launch";
  let description = [{
    Afterwards a horizontal group is launches of `exec.merged` kernels, as few as the limit
    on pointers allows, with the summed work of their parts. No slice moves and no
    result changes. The plan is verified again, which proves that the parts are
    independent.
  }];
  let options = [
    Option<"MostPointers", "pointers", "unsigned", "512",
           "The most that a kernel may take; CUDA allows 4 KiB of them">
  ];
}

def CudaGemmsPass : Pass<"ingot-cuda-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn launches of library routines into gemm commands";
  let description = [{
    Afterwards there is no library routine. One with a bias, an activation or sums
    has left a routine or a kernel that adds them, for when cuBLASLt will not.
  }];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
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

def CudaMatmulsPass : Pass<"ingot-cuda-matmuls", "::mlir::ModuleOp"> {
  let summary = "Turn matmul routines into tiled kernels";
  let description = [{
    Afterwards there is no matmul routine. Each kernel gathers its operands as it
    copies them to shared memory, and runs its epilogue on sums in f32. Operands of 16
    bits go to tensor cores, if the chip has them.
  }];
  let options = [Option<"Chip", "chip", "unsigned", "80", "The oldest chip, as 80 for sm_80">];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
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
    Option<"Chip", "chip", "unsigned", "80", "The oldest chip of the target">,
    Option<"SharedBytes", "shared", "int64_t", "49152",
           "The shared memory that a block's tiles may take">
  ];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def CudaToNVVMPass : Pass<"ingot-cuda-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Lower kernels to the NVVM and LLVM dialects";
  let description = [{
    Afterwards the module holds only `exec`, `llvm` and `nvvm` ops. A group is a
    block and a lane a thread. Lanes reduce by warp shuffles, and then through
    shared memory. Sines, cosines, powers and remainders call libdevice.
    Approximate ops are the hardware's instructions, and 16-bit floats convert in pairs.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80", "The chip that the PTX is for">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}
