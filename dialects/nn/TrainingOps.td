// Ops through which the front end and the passes agree on how a step runs.

include "dialects/nn/Base.td"
include "mlir/IR/SymbolInterfaces.td"

def NN_PartOp : NN_Op<"part", [Pure, HasParent<"GradOp">]> {
  let summary = "Which of its `parts` the grad op is on, from 0";
  let results = (outs 0DTensorOf<[I64]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def NN_UpdateScaleOp : NN_TensorOp<"update_scale", "What loss scaling makes of a step"> {
  let description = [{
    The step `applies` if the gradient's norm is finite, and `fails` if it is not
    and the scale is at its floor. Any other step is skipped.

    The scale starts at `initial`. A skipped step multiplies it by `backoff`, down
    to `floor`, and `interval` applied steps in a row by `growth`. A step leaves it
    alone unless it is `telling`: it has a sample, and no fault of another kind.
  }];
  let arguments = (ins 0DTensorOf<[F32]>:$norm, 0DTensorOf<[I1]>:$telling, F64Attr:$initial,
                       F64Attr:$growth, F64Attr:$backoff, I64Attr:$interval, F64Attr:$floor);
  let results = (outs 0DTensorOf<[I1]>:$applies, 0DTensorOf<[I1]>:$fails);
}

def NN_IncomingOp : NN_TensorOp<"incoming", "The gradient that a `custom_gradient` will get",
    [AllTypesMatch<["output", "result"]>]> {
  let description = "It has the other op's output and inputs, so that the two stay together.";
  let arguments = (ins NN_Floats:$output, Variadic<NN_Floats>:$inputs);
  let results = (outs NN_Floats:$result);
}

def NN_CustomGradientOp : NN_TensorOp<"custom_gradient", "`output`, with a derivative of its own",
    [SameVariadicOperandSize, AllTypesMatch<["output", "incoming", "result"]>]> {
  let description = [{
    The ops that lead from `output` and `incoming` to `gradients` are a rule, and never run
    where they stand. The derivative is a copy of them on the result and its gradient, and
    gives the gradients of `inputs`.
  }];
  let arguments = (ins NN_Floats:$output, NN_Floats:$incoming, Variadic<NN_Floats>:$inputs,
                       Variadic<NN_Floats>:$gradients);
  let results = (outs NN_Floats:$result);
  let extraClassDeclaration = [{
    /// The ops of the rule, in order.
    llvm::SmallVector<mlir::Operation *, 0> getRule();
    /// Whether the rule is known to be linear in what comes in.
    bool isLinear();
  }];
  let hasVerifier = 1;
}

def NN_BackwardStartOp : NN_Op<"backward_start", [ParentOneOf<["EntryOp", "LoopOp"]>]> {
  let summary = "Where the forward pass ends and the backward pass begins";
  let description = "It guides recomputation, and changes no result.";
  let assemblyFormat = "attr-dict";
}

def NN_FenceOp : NN_Op<"fence", [ParentOneOf<["EntryOp", "LoopOp"]>]> {
  let summary = "Keeps the kernels of later ops after those of earlier ones";
  let description = [{
    Work that is put off to save memory would otherwise fuse with the work that
    it repeats. It changes no result.
  }];
  let assemblyFormat = "attr-dict";
}

def NN_CollectiveOp : NN_TensorOp<"collective", "Combines a tensor of each replica, or moves one"> {
  let description = [{
    A tensor of C elements splits into flat shares of `ceil(C / replicas)`, the
    last ones padded. `all_reduce` gives the sum, `reduce_scatter` this replica's
    share of the sum of a tensor that fills all shares, and `all_gather` the tensor
    whose shares the replicas give. `to_host` copies a tensor into the memory of the
    replica's host, where no kernel can use it, and `to_card` copies one back.

    Of a tensor that all replicas hold, each has a part of the gradient, and those
    add up to the whole. So the derivative is the transposed collective.
  }];
  let arguments = (ins NN_Collective:$kind, NN_Tensor:$input);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "$kind $input attr-dict `:` functional-type(operands, results)";
}

def NN_StartOp : NN_Op<"start", [ParentOneOf<["EntryOp", "LoopOp"]>]> {
  let summary = "Starts a collective on each operand, which runs beside later ops";
  let description = [{
    Several operands are a bucket of all-reduces, which takes one exchange. Nothing
    else uses the operand of a sum. Collectives end in the order of their starts.
  }];
  let arguments = (ins NN_Collective:$kind, Variadic<NN_Tensor>:$inputs);
  let results = (outs NN_Token:$token);
  let assemblyFormat = "$kind $inputs attr-dict `:` type($inputs)";
  let extraClassDeclaration = "WaitOp getWait();";
  let hasVerifier = 1;
}

def NN_WaitOp : NN_Op<"wait", [ParentOneOf<["EntryOp", "LoopOp"]>]> {
  let summary = "Gives the results of a `start`, once it has ended";
  let arguments = (ins NN_Token:$token);
  let results = (outs Variadic<NN_Tensor>:$results);
  let assemblyFormat = "$token attr-dict `:` type($results)";
  let extraClassDeclaration = "StartOp getStart() { return getToken().getDefiningOp<StartOp>(); }";
  let hasVerifier = 1;
}
