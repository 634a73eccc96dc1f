include "mlir/Pass/PassBase.td"

def LowerGuardsPass : Pass<"ingot-lower-guards", "::mlir::ModuleOp"> {
  let summary = "Lower each guarded write to a choice between the new value and the old";
  let description = "Afterwards no write has a guard.";
}

def DecomposePass : Pass<"ingot-decompose", "::mlir::ModuleOp"> {
  let summary = "Decompose composites into primitives";
  let description = [{
    Afterwards every tensor op is inlinable or anchors a kernel. It runs after
    autodiff, whose rules for composites are shorter and better rounded than the
    derivatives of their parts.
  }];
}

def NarrowMatmulsPass : Pass<"ingot-narrow-matmuls", "::mlir::ModuleOp"> {
  let summary = "Cast the operands of 16-bit matmuls";
  let description = [{
    Mixed precision leaves them in f32, so that their gradients are. Afterwards
    they have their matmul's precision, and no cast is marked `stored`.
  }];
}

def SimplifyPass : Pass<"ingot-simplify", "::mlir::ModuleOp"> {
  let summary = "Fold, apply algebraic identities and merge equal ops";
  let description = [{
    Small constant powers become products, a transposed matmul swaps its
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
  let summary = "Expand attention and its gradient into batched matmuls";
  let description = [{
    This is the plain path, which keeps each head's scores in memory. Afterwards
    no attention op is left, if the settings ask for that path.
  }];
}

def ChunkLossPass : Pass<"ingot-chunk-loss", "::mlir::ModuleOp"> {
  let summary = "Compute large logits, their loss and their gradients in chunks of rows";
  let description = [{
    Everything from the last projection to its gradients that works row by row
    runs for a first chunk, and in a loop for the others, users' own losses and
    metrics included. What leaves the chunks is concatenated or summed.
  }];
  let options = [
    Option<"ChunkBytes", "bytes", "unsigned", "4194304",
           "The least f32 logits that make a chunk">,
    Option<"RowsPerDepth", "rows-per-depth", "double", "0.5",
           "The least rows of a chunk, for each term of the matmul's sums">
  ];
}

def PlanLoopsPass : Pass<"ingot-plan-loops", "::mlir::ModuleOp"> {
  let summary = "Give loops their checkpoints, and move out what needs no carried value";
  let description = [{
    Under `recompute = full` a loop of T turns becomes a lean loop of loops, each of
    about the root of T. Then the matmuls and reductions of a turn that need no carried
    value precede the loop, and those that no later turn needs follow it, each once
    for all turns. So does whatever is the same in every turn.
  }];
}

def TrimLoopsPass : Pass<"ingot-trim-loops", "::mlir::ModuleOp"> {
  let summary = "Do the same for the loops of the backward pass";
  let description = [{
    A weight's gradient, which each turn added to, becomes one matmul after the loop.
    Afterwards no loop carries or stacks what nothing uses.
  }];
}

def HoistInvariantsPass : Pass<"ingot-hoist-invariants", "::mlir::ModuleOp"> {
  let summary = "Move out of loops what has become the same in every turn";
  let description = "Such are the 16-bit copy of a weight, and a convolution's filter.";
}
