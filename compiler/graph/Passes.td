include "mlir/Pass/PassBase.td"

def LowerGuardsPass : Pass<"ingot-lower-guards", "::mlir::ModuleOp"> {
  let summary = "Spell each guarded write as a choice between the new value and the old";
  let description = "Afterwards no write has a guard.";
}

def DecomposePass : Pass<"ingot-decompose", "::mlir::ModuleOp"> {
  let summary = "Spell composites in primitives";
  let description = [{
    Afterwards every tensor op is inlinable or anchors a kernel. It runs after
    autodiff, whose rules for composites are shorter and better rounded than the
    derivatives of their parts.
  }];
}

def NarrowProductsPass : Pass<"ingot-narrow-products", "::mlir::ModuleOp"> {
  let summary = "Cast the operands of 16-bit products";
  let description = [{
    Mixed precision leaves them in f32, so that their gradients are. Afterwards
    they have their product's precision, and no cast is marked `stored`.
  }];
}

def SimplifyPass : Pass<"ingot-simplify", "::mlir::ModuleOp"> {
  let summary = "Fold, apply algebraic identities and merge equal ops";
  let description = [{
    Small constant powers become products, a transposed product swaps its
    operands, and the padded gradients of a tensor's slices join into one
    concatenation. Afterwards no two ops of an entry are equal and none is dead.
  }];
}

def SplitReductionsPass : Pass<"ingot-split-reductions", "::mlir::ModuleOp"> {
  let summary = "Make each reduction one short run of adjacent axes";
  let description = [{
    Afterwards each reduction combines at least two f32, i32 or i64 elements
    along adjacent axes. A long one is split into stages, which gives it parallel
    work and less rounding error. The split depends on shapes alone, so results
    are the same at any thread count.
  }];
}

def ExpandAttentionPass : Pass<"ingot-expand-attention", "::mlir::ModuleOp"> {
  let summary = "Spell attention and its gradient in batched products";
  let description = [{
    This is the plain path, which keeps each head's scores in memory. Afterwards
    the target has a kernel for every attention op that is left, and none is left
    if the settings ask for the plain path.
  }];
  let options = [
    Option<"Chip", "chip", "unsigned", "80",
           "The oldest CUDA chip of the target, or 0 for a CPU">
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

def PackAttentionPass : Pass<"ingot-pack-attention", "::mlir::ModuleOp"> {
  let summary = "Have attention store its gradients side by side";
  let description = [{
    A concatenation of the three results of an `nn.attention_grad`, in their
    order and by whole heads, has become that op's one packed result.
  }];
}

def SelectConvolutionsPass : Pass<"ingot-select-convolutions", "::mlir::ModuleOp"> {
  let summary = "Turn convolutions and their gradients into library calls";
  let description = [{
    Those with a size that does not fit in 32 bits are left to the generic
    lowering. The calls have f32 results, until `settle-convolutions`.
  }];
}

def PadProductsPass : Pass<"ingot-pad-products", "::mlir::ModuleOp"> {
  let summary = "Round up the long, odd axis of 16-bit products";
  let description = [{
    A product whose many columns are no multiple of 8 gains some, up to a multiple
    of 64. So do the elementwise ops, reductions and products that follow from it,
    which mask the padding. All other users take a slice.
  }];
  let options = [
    Option<"LeastColumns", "columns", "unsigned", "1024",
           "The fewest columns that are worth padding">
  ];
}

def ShareSlicesPass : Pass<"ingot-share-slices", "::mlir::ModuleOp"> {
  let summary = "Let the turns of an unrolled loop share their kernels";
  let description = [{
    Where many slices each take one place along the same axis of one value, they
    have become gathers at an index that is `nn.data`.
  }];
  let options = [
    Option<"LeastSlices", "least", "unsigned", "12",
           "The fewest such slices whose kernels are worth a copy of each">
  ];
}

def SettleConvolutionsPass : Pass<"ingot-settle-convolutions", "::mlir::ModuleOp"> {
  let summary = "Give each library convolution one type for its operands and its result";
  let description = [{
    It adds no rounding that the graph does not state. A result that is only
    narrowed makes a 16-bit call; any other call widens its operands and allows
    TensorFloat-32. It finds more of the first kind after `simplify`.
  }];
}

def SelectGemmsPass : Pass<"ingot-select-gemms", "::mlir::ModuleOp"> {
  let summary = "Turn products into library calls, with what those can absorb";
  let description = [{
    Afterwards there is no `nn.matmul`. Transposes, slices and broadcasts of its
    operands have become strides where a library allows. A bias, a tensor that is
    added and a ReLU have joined the call. In tf32 so has a tanh-GELU, whose
    approximate `tanh` would be too coarse for f32.
  }];
  let options = [
    Option<"WorkspaceBytes", "workspace", "unsigned", "4194304",
           "The memory that each call may use">
  ];
}

def ChunkLossPass : Pass<"ingot-chunk-loss", "::mlir::ModuleOp"> {
  let summary = "Compute large logits, their loss and their gradients in chunks of rows";
  let description = [{
    Everything from the last projection to its gradients that works row by row
    is repeated for each chunk, users' own losses and metrics included. What
    leaves the chunks is concatenated or summed.
  }];
  let options = [
    Option<"ChunkBytes", "bytes", "unsigned", "4194304",
           "The least f32 logits that make a chunk">,
    Option<"RowsPerDepth", "rows-per-depth", "double", "0.5",
           "The least rows of a chunk, for each term of the product's sums">
  ];
}
