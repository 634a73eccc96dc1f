// Primitives that combine many elements into each result.

include "dialects/nn/Base.td"

def NN_ReduceOp : NN_TensorOp<"reduce", "Combines along axes, which it drops",
    [NN_HasAxisRule, InferTypeOpAdaptor, DeclareOpInterfaceMethods<NN_Anchor>]> {
  let description = [{
    The axes ascend. `max` and `min` give NaN if any element is. 16-bit floats
    are summed in f32.

    `expsum` is the sum of `exp(x - max(x))`, which a kernel finds in one pass. It
    takes rows of f32, and gives 0 for one that is all minus infinity.
  }];
  let arguments = (ins NN_Reduction:$kind, NN_Numbers:$input, DenseI64ArrayAttr:$axes);
  let results = (outs NN_Numbers:$result);
  let assemblyFormat = "$kind $input $axes attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    /// The input seen as [outer, reduced, inner], if its axes allow that.
    std::optional<ReductionSpace> getSpace();
  }];
  let hasVerifier = 1;
}

def NN_MatmulOp : NN_TensorOp<"matmul", "[..., M, K] times [..., K, N]",
    [NN_HasAxisRule, InferTypeOpAdaptor, NN_Anchor]> {
  let description = [{
    The leading axes are equal. Products are summed in f32.

    `in bf16` or `in f16`, the operands are f32 or of that type, and are rounded
    to it; the result is f32. So are both gradients, which are matmuls in the
    same precision. A library that adds a bias before the result is narrowed may
    round that too. `in tf32`, a target may round f32 operands to TensorFloat-32.
  }];
  let arguments = (ins NN_Floats:$lhs, NN_Floats:$rhs, NN_MatmulPrecision:$precision);
  let results = (outs NN_Floats:$result);
  let assemblyFormat = NN_MatmulFormat;
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Matmul; }";
}

def NN_GroupedMatmulOp : NN_TensorOp<"grouped_matmul", "A matmul for each group of places",
    [InferTypeOpAdaptor, NN_Anchor]> {
  let description = [{
    `order` names each place once, and group `g` has those from `starts[g]` up to
    `starts[g + 1]` there. The left operand is `[M, K]`.
    - If the right one is `[groups, K, N]`, the places are the M rows, and each is
      multiplied by the matrix of its group. The result is `[M, N]`.
    - If it is `[K, N]`, the places are the K terms, and each group sums its own. The
      result is `[groups, M, N]`.

    Precision is as in `conv`.
  }];
  let arguments = (ins 2DTensorOf<[F16, BF16, F32]>:$lhs, NN_Floats:$rhs, 1DTensorOf<[I32]>:$order,
                       1DTensorOf<[I32]>:$starts, NN_MatmulPrecision:$precision);
  let results = (outs NN_TensorOf<[F32]>:$result);
  let assemblyFormat = NN_MatmulFormat;
  let extraClassDeclaration = [{
    Skeleton getSkeleton() { return Skeleton::Matmul; }
    bool groupsRows() { return rankOf(getRhs()) == 3; }
  }];
}

def NN_CumsumOp : NN_TensorOp<"cumsum", "The sums so far along one axis",
    [NN_HasAxisRule, NN_Anchor, SameOperandsAndResultType]> {
  let arguments = (ins NN_TensorOf<[I64, F32]>:$input, I64Prop:$axis);
  let results = (outs NN_TensorOf<[I64, F32]>:$result);
  let assemblyFormat = "$input `axis` $axis attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    Skeleton getSkeleton() { return Skeleton::Scatter; }
    ReductionSpace getSpace();
  }];
  let hasVerifier = 1;
}

def NN_ScatterAddOp : NN_TensorOp<"scatter_add", "The transpose of `gather`",
    [NN_HasAxisRule, NN_Anchor]> {
  let description = [{
    Adds each row of the updates, in a fixed order, to the row of a table of zeros
    that its index names. An index out of range is clamped.
  }];
  let arguments = (ins NN_TensorOf<[I64, F16, BF16, F32]>:$updates, NN_Indices:$indices);
  let results = (outs NN_TensorOf<[I64, F32]>:$result);
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Scatter; }";
  let hasVerifier = 1;
}

def NN_PutRowsOp : NN_TensorOp<"put_rows", "A table with some rows replaced",
    [NN_Anchor, AllTypesMatch<["table", "result"]>, AllElementTypesMatch<["table", "updates"]>]> {
  let description = [{
    Each row of the updates goes where its index says, or nowhere if that is negative. No
    place is named twice. If the result takes the table's storage, no other row is touched.
  }];
  let arguments = (ins NN_Tensor:$table, NN_Tensor:$updates, 1DTensorOf<[I32, I64]>:$indices);
  let results = (outs NN_Tensor:$result);
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Scatter; }";
  let hasVerifier = 1;
}

def NN_DistributeOp : NN_TensorOp<"distribute", "Moves each element to its place",
    [NN_Anchor, AllTypesMatch<["input", "result"]>, AllShapesMatch<["input", "places"]>]> {
  let description = "The places are flat positions, and name each one once.";
  let arguments = (ins NN_Tensor:$input, NN_Indices:$places);
  let results = (outs NN_Tensor:$result);
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Scatter; }";
}

def NN_CountBelowOp : NN_TensorOp<"count_below", "How many elements are less than each limit",
    [NN_Inlinable, AllTypesMatch<["limits", "result"]>, AllElementTypesMatch<["sorted", "limits"]>]> {
  let description = [{
    The elements of `sorted` ascend along its last axis. Its rows each serve as many
    limits, in turn.
  }];
  let arguments = (ins NN_Indices:$sorted, NN_Indices:$limits);
  let results = (outs NN_Indices:$result);
  let extraClassDeclaration = [{
    int64_t getRepeat(unsigned Operand) { return Operand; }
    unsigned getCost() { return 100; }
  }];
  let hasVerifier = 1;
}

def NN_RangeSumOp : NN_TensorOp<"range_sum", "Sums runs of rows",
    [NN_Inlinable, AllTypesMatch<["starts", "ends"]>]> {
  let description = [{
    Row `i` of the result is the sum of the rows from `starts[i]` up to `ends[i]`, in
    order, or 0 if there are none. The runs are short, and seldom overlap.
  }];
  let arguments = (ins 2DTensorOf<[F32]>:$rows, 1DTensorOf<[I32, I64]>:$starts,
                       1DTensorOf<[I32, I64]>:$ends);
  let results = (outs 2DTensorOf<[F32]>:$result);
  let extraClassDeclaration = NN_InlineAs<0, 4>.text;
  let hasVerifier = 1;
}

def NN_Strides : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<3>]>;

def NN_GemmOp : NN_TensorOp<"gemm", "A matmul as a library computes it",
    [NN_Anchor, AttrSizedOperandSegments]> {
  let description = [{
    The result, `[batch, M, N]`, is `activation(lhs * rhs + addend + bias)`, where
    GELU is the tanh form. `gelugrad` instead multiplies by GELU's slope at `kept`.

    `side` is GELU's input or, if an operand is `summed`, its sums along the depth.
    A call with those has one matrix, an f32 result, and no bias or activation.

    Every operand is in memory, whatever its shape. An operand's matrices start
    at its offset and have strides for batch, row and column, one of the last two
    being 1. `workspace` is memory for the library, and holds nothing afterwards.

    The addend, the bias, `kept` and the results share a type: that of `lhs` and `rhs`, or
    f32. Only the results are rounded to it. With `tf32`, f32 operands may be
    rounded to TensorFloat-32.
  }];
  let arguments = (ins NN_Floats:$lhs, NN_Floats:$rhs, Optional<NN_Floats>:$addend,
                       Optional<NN_Floats>:$bias, Optional<NN_Floats>:$kept, I64Attr:$depth,
                       I64Attr:$lhsOffset, NN_Strides:$lhsStrides,
                       I64Attr:$rhsOffset, NN_Strides:$rhsStrides, NN_Activation:$activation,
                       DefaultValuedAttr<NN_Summed, "::ingot::nn::Summed::None">:$summed,
                       UnitAttr:$tf32);
  let results = (outs 3DTensorOf<[F16, BF16, F32]>:$result, NN_TensorOf<[UI8]>:$workspace,
                      Optional<NN_Floats>:$side);
  let assemblyFormat = [{
    $lhs `at` $lhsOffset $lhsStrides `,` $rhs `at` $rhsOffset $rhsStrides `depth` $depth
    (`addend` $addend^)? (`bias` $bias^)? `then` $activation (`at` $kept^)?
    (`summed` $summed^)? attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    Skeleton getSkeleton() { return Skeleton::Library; }
    /// Whether it does more than to multiply and to add its addend.
    bool hasEpilogue() { return getBias() || getSide() || getActivation() != Activation::None; }
  }];
  let hasVerifier = 1;
}
