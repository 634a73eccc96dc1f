// Ops that need a derivative, a precision rule or a kernel of their own.

include "dialects/nn/Base.td"

class NN_SoftmaxLikeOp<string mnemonic, string text>
    : NN_TensorOp<mnemonic, text, [NN_HasAxisRule, SameOperandsAndResultType]> {
  let arguments = (ins NN_Floats:$input);
  let results = (outs NN_Floats:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def NN_SoftmaxOp : NN_SoftmaxLikeOp<"softmax", "Softmax along the last axis">;
def NN_LogSoftmaxOp : NN_SoftmaxLikeOp<"log_softmax", "Its logarithm">;

def NN_ArgmaxOp : NN_TensorOp<"argmax",
    "The place of the first greatest element, or first NaN, along the last axis",
    [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let arguments = (ins NN_Numbers:$input);
  let results = (outs NN_TensorOf<[I64]>:$result);
}

def NN_PickOp : NN_TensorOp<"pick", "A `gather` from a table of its own for each row of indices",
    [NN_HasAxisRule, NN_Rearranges, InferTypeOpAdaptor]> {
  let description = [{
    Row `i` of the result is `tables[i][indices[i]]`. Unlike a gather from all the
    tables at once, it shows that the rows stay apart.
  }];
  let arguments = (ins NN_Tensor:$tables, NN_Indices:$indices);
  let results = (outs NN_Tensor:$result);
}

def NN_PickGradOp : NN_TensorOp<"pick_grad", "The transpose of `pick`", [NN_HasAxisRule]> {
  let description = "Each row of the result is a `scatter_add` of that row of the operands.";
  let arguments = (ins NN_TensorOf<[I64, F16, BF16, F32]>:$updates, NN_Indices:$indices);
  let results = (outs NN_TensorOf<[I64, F32]>:$result);
  let hasVerifier = 1;
}

def NN_ArgsortOp : NN_TensorOp<"argsort",
    "The places of the first `count` elements in order, along the last axis",
    [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let description = [{
    Equal elements keep their order, and a NaN is greater than any number. The axis has
    fewer than 2^30 places.
  }];
  let arguments = (ins NN_Numbers:$input, I64Attr:$count, BoolAttr:$descending);
  let results = (outs NN_TensorOf<[I32]>:$result);
}

def NN_ExpertsOp : NN_TensorOp<"experts", "Each row times the matrix that it chooses",
    [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let description = [{
    The input is `[rows, K]`, the weight `[experts, K, N]`, the choice `[rows]` and the
    result `[rows, N]`. A choice out of range is clamped. Precision is as in `conv`.
  }];
  let arguments = (ins 2DTensorOf<[F16, BF16, F32]>:$input, 3DTensorOf<[F16, BF16, F32]>:$weight,
                       1DTensorOf<[I32, I64]>:$choice, NN_MatmulPrecision:$precision);
  let results = (outs NN_TensorOf<[F32]>:$result);
  let assemblyFormat = NN_MatmulFormat;
}

def NN_ExpertsGradOp : NN_TensorOp<"experts_grad", "The gradient of the weight of `experts`",
    [NN_HasAxisRule, AllElementTypesMatch<["input", "gradient"]>]> {
  let arguments = (ins 2DTensorOf<[F16, BF16, F32]>:$input, 2DTensorOf<[F16, BF16, F32]>:$gradient,
                       1DTensorOf<[I32, I64]>:$choice, NN_MatmulPrecision:$precision);
  let results = (outs 3DTensorOf<[F32]>:$result);
  let assemblyFormat = NN_MatmulFormat;
  let hasVerifier = 1;
}

def NN_RankOp : NN_TensorOp<"rank", "Each element's place among all, from 1 for the least",
    [SameOperandsAndResultType]> {
  let description = [{
    Equal elements share the mean of their places, and all are NaN if one is. It has
    no kernel: the host computes it, in the formula of an `exec.mean`.
  }];
  let arguments = (ins NN_TensorOf<[F32]>:$input);
  let results = (outs NN_TensorOf<[F32]>:$result);
}

def NN_NormalizeOp : NN_TensorOp<"normalize", "Scales the last axis to unit power",
    [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let description = [{
    With `c` the input, less its mean if `center` is set, `scale` is
    `1 / sqrt(mean(c * c) + epsilon)` and the result is `c * scale`. The scale
    drops the last axis and is there for the derivative.
  }];
  let arguments = (ins NN_Floats:$input, BoolAttr:$center, F64Attr:$epsilon);
  let results = (outs NN_Floats:$result, NN_TensorOf<[F32]>:$scale);
}

def NN_CrossEntropyOp : NN_TensorOp<"cross_entropy",
    "`-log_softmax(logits)` at each label", [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let description = "A label out of range is clamped.";
  let arguments = (ins NN_Floats:$logits, NN_Indices:$labels);
  let results = (outs NN_TensorOf<[F32]>:$result);
}

class NN_AttentionLikeOp<string mnemonic, string text, dag tensors, string names,
                         dag more = (ins), list<Trait> traits = []>
    : NN_TensorOp<mnemonic, text,
                  traits # [InferTypeOpAdaptor, NN_Anchor, AttrSizedOperandSegments]> {
  let arguments = !con(
      (ins NN_Floats:$query, NN_Floats:$key, NN_Floats:$value), tensors,
      (ins Optional<NN_Bools>:$mask, Optional<NN_TensorOf<[F32]>>:$bias, Optional<NN_Bools>:$kept,
           Optional<NN_Indices>:$document, BoolAttr:$causal, F64Attr:$scale,
           DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>, "0">:$window,
           OptionalAttr<F64Attr>:$softcap, NN_MatmulPrecision:$precision), more);
  let builders = [OpBuilder<(ins "mlir::ValueRange":$Tensors, "const Scoring &":$Rule)>];
  let extraClassDeclaration = [{
    Skeleton getSkeleton() { return Skeleton::Attention; }
  }];
  let assemblyFormat = "$query `,` $key `,` $value " # names # [{
    (`mask` $mask^)? (`bias` $bias^)? (`kept` $kept^)? (`document` $document^)?
    (`in` $precision^)? attr-dict `:` functional-type(operands, results)
  }];
}

def NN_AttentionOp : NN_AttentionLikeOp<"attention", "Scaled dot-product attention",
    (ins), "", (ins), [NN_HasAxisRule]> {
  let description = [{
    The query is `[batch, T, heads, D]`, the key `[batch, S, heads, D]`, the
    value `[batch, S, heads, E]` and the result `[batch, T, heads, E]`. `mask`, `bias`
    and `kept` are `[batch, heads, T, S]`, and `document` is `[batch, T]`.

    A score is a dot product times `scale`. With `softcap` it then becomes
    `softcap * tanh(score / softcap)`, and the bias is added. Query `t` attends to key `s`
    where the mask is true, both are of one document and, if `causal`, `s <= t`. A `window`
    is causal, and also needs `t - window < s`. Other keys have weight exactly 0, and a
    query with no key gives 0. After the softmax, a weight that is not `kept` becomes 0.

    `logSumExp`, `[batch, heads, T]`, is that of each query's scores, or 0
    for a query with no key. It is there for the derivative.

    A target may round the operands of its inner matmuls to `precision`.
  }];
  let results = (outs NN_Floats:$result, NN_TensorOf<[F32]>:$logSumExp);
}

def NN_AttentionGradOp : NN_AttentionLikeOp<"attention_grad", "The gradients of `attention`",
    (ins NN_Floats:$gradient, NN_TensorOf<[F32]>:$logSumExp, NN_TensorOf<[F32]>:$delta),
    "`,` $gradient `,` $logSumExp `,` $delta ",
    (ins DefaultValuedOptionalAttr<I64Attr, "0">:$packed),
    [NN_HasAxisRule, SameVariadicResultSize]> {
  let description = [{
    `gradient` is that of the attention's result. `delta`, `[batch, heads, T]`,
    sums the product of that gradient and that result over their last axis.

    The key and the value may have fewer heads than the query. Each then serves
    as many neighbouring ones, and its gradient is the sum over those.

    If `packed` is not 0 there is one result: the three gradients, each reshaped
    to that many rows, side by side.
  }];
  let results = (outs NN_Floats:$queryGradient, Optional<NN_Floats>:$keyGradient,
                      Optional<NN_Floats>:$valueGradient);
}
