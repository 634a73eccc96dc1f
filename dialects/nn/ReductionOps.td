// Primitives that combine many elements into each result.

include "dialects/nn/Base.td"

def NN_ReduceOp : NN_TensorOp<"reduce", "Combines along axes, which it drops",
    [NN_FollowsAxes, InferTypeOpAdaptor, DeclareOpInterfaceMethods<NN_Anchor>]> {
  let description = [{
    The axes ascend. `max` and `min` give NaN if any element is. 16-bit floats
    are summed in f32.
  }];
  let arguments = (ins NN_Reduction:$kind, NN_Numbers:$input, DenseI64ArrayAttr:$axes);
  let results = (outs NN_Numbers:$result);
  let assemblyFormat = "$kind $input $axes attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    /// The input seen as [outer, reduced, inner], if its axes allow that.
    std::optional<ReductionSpace> getSpace();
  }];
}

def NN_MatmulOp : NN_TensorOp<"matmul", "[..., M, K] times [..., K, N]",
    [NN_FollowsAxes, InferTypeOpAdaptor, NN_Anchor]> {
  let description = [{
    The leading axes are equal. Products are summed in f32.

    `in bf16` or `in f16`, the operands are f32 or of that type, and are rounded
    to it; the result is f32. So are both gradients, which are matmuls in the
    same precision. A library that adds a bias before the result is narrowed may
    round that too. `in tf32`, a target may round f32 operands to TensorFloat-32.
  }];
  let arguments = (ins NN_Floats:$lhs, NN_Floats:$rhs, NN_MatmulPrecision:$precision);
  let results = (outs NN_Floats:$result);
  let assemblyFormat = [{
    operands (`in` $precision^)? attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Matmul; }";
}

def NN_ScatterAddOp : NN_TensorOp<"scatter_add", "The transpose of `gather`", [NN_Anchor]> {
  let description = [{
    Adds each row of the updates, in order, to the row of a table of zeros that
    its index names. An index out of range is clamped.
  }];
  let arguments = (ins NN_Floats:$updates, NN_Indices:$indices);
  let results = (outs NN_TensorOf<[F32]>:$result);
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Scatter; }";
  let hasVerifier = 1;
}

def NN_Strides : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<3>]>;

def NN_GemmOp : NN_TensorOp<"gemm", "A matmul as a library computes it",
    [NN_Anchor, AttrSizedOperandSegments]> {
  let description = [{
    The result, `[batch, M, N]`, is `activation(lhs * rhs + addend + bias)`, where
    GELU is the tanh form. `preactivation` is the activation's input.

    Every operand is in memory, whatever its shape. An operand's matrices start
    at its offset and have strides for batch, row and column, one of the last two
    being 1. `workspace` is memory for the library, and holds nothing afterwards.

    The addend, the bias and the results share a type: that of `lhs` and `rhs`, or
    f32. Only the results are rounded to it. With `tf32`, f32 operands may be
    rounded to TensorFloat-32.
  }];
  let arguments = (ins NN_Floats:$lhs, NN_Floats:$rhs, Optional<NN_Floats>:$addend,
                       Optional<NN_Floats>:$bias, I64Attr:$depth,
                       I64Attr:$lhsOffset, NN_Strides:$lhsStrides,
                       I64Attr:$rhsOffset, NN_Strides:$rhsStrides, NN_Activation:$activation,
                       UnitAttr:$tf32);
  let results = (outs 3DTensorOf<[F16, BF16, F32]>:$result, NN_TensorOf<[UI8]>:$workspace,
                      Optional<NN_Floats>:$preactivation);
  let assemblyFormat = [{
    $lhs `at` $lhsOffset $lhsStrides `,` $rhs `at` $rhsOffset $rhsStrides `depth` $depth
    (`addend` $addend^)? (`bias` $bias^)? `then` $activation attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Library; }";
  let hasVerifier = 1;
}
