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

class NN_AttentionLikeOp<string mnemonic, string text, list<Trait> traits = []>
    : NN_TensorOp<mnemonic, text, traits # [InferTypeOpAdaptor, NN_Anchor]> {
  let extraClassDeclaration = "Skeleton getSkeleton() { return Skeleton::Attention; }";
  let assemblyFormat = [{
    operands (`in` $precision^)? attr-dict `:` functional-type(operands, results)
  }];
}

def NN_AttentionOp : NN_AttentionLikeOp<"attention", "Scaled dot-product attention",
    [NN_HasAxisRule]> {
  let description = [{
    The query is `[batch, T, heads, D]`, the key `[batch, S, heads, D]`, the
    value `[batch, S, heads, E]` and the result `[batch, T, heads, E]`. Query `t`
    attends to key `s` where the mask, `[batch, heads, T, S]`, is true and, if
    `causal`, `s <= t`. Other keys have weight exactly 0, and a query with no
    key gives 0.

    `logSumExp`, `[batch, heads, T]`, is that of each query's scaled scores, or 0
    for a query with no key. It is there for the derivative.

    A target may round the operands of its inner matmuls to `precision`.
  }];
  let arguments = (ins NN_Floats:$query, NN_Floats:$key, NN_Floats:$value,
                       Optional<NN_Bools>:$mask, BoolAttr:$causal, F64Attr:$scale,
                       NN_MatmulPrecision:$precision);
  let results = (outs NN_Floats:$result, NN_TensorOf<[F32]>:$logSumExp);
}

def NN_AttentionGradOp : NN_AttentionLikeOp<"attention_grad", "The gradients of `attention`",
    [SameVariadicResultSize]> {
  let description = [{
    `gradient` is that of the attention's result. `delta`, `[batch, heads, T]`,
    sums the product of that gradient and that result over their last axis.

    The key and the value may have fewer heads than the query. Each then serves
    as many neighbouring ones, and its gradient is the sum over those.

    If `packed` is not 0 there is one result: the three gradients, each reshaped
    to that many rows, side by side.
  }];
  let arguments = (ins NN_Floats:$query, NN_Floats:$key, NN_Floats:$value,
                       NN_Floats:$gradient, NN_TensorOf<[F32]>:$logSumExp,
                       NN_TensorOf<[F32]>:$delta, Optional<NN_Bools>:$mask,
                       BoolAttr:$causal, F64Attr:$scale, NN_MatmulPrecision:$precision,
                       DefaultValuedOptionalAttr<I64Attr, "0">:$packed);
  let results = (outs NN_Floats:$queryGradient, Optional<NN_Floats>:$keyGradient,
                      Optional<NN_Floats>:$valueGradient);
}
