// Ops that rearrange elements.

include "dialects/nn/Base.td"

class NN_ShapeOp<string mnemonic, string text, list<Trait> traits = []>
    : NN_TensorOp<mnemonic, text, traits # [NN_Inlinable]> {
  let results = (outs NN_Tensor:$result);
  let extraClassDeclaration = NN_InlineAs<0, 0>.text;
  let hasFolder = 1;
}

def NN_ReshapeOp : NN_ShapeOp<"reshape", "The same elements in another shape",
    [NN_Rearranges, SameOperandsAndResultElementType, AllElementCountsMatch<["input", "result"]>]> {
  let arguments = (ins NN_Tensor:$input);
  let extraClassDeclaration = NN_InlineAs<1, 0>.text;
}

def NN_BroadcastOp : NN_ShapeOp<"broadcast", "Repeats along axes of size 1",
    [NN_HasAxisRule, NN_Rearranges, SameOperandsAndResultElementType,
     AllRanksMatch<["input", "result"]>]> {
  let arguments = (ins NN_Tensor:$input);
  let extraClassDeclaration = [{
    int64_t getRepeat(unsigned);
    unsigned getCost() { return 0; }
  }];
  let hasVerifier = 1;
}

def NN_TransposeOp : NN_ShapeOp<"transpose",
    "Makes axis `permutation[i]` the result's axis `i`",
    [NN_HasAxisRule, NN_Rearranges, InferTypeOpAdaptor]> {
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$input $permutation attr-dict `:` functional-type(operands, results)";
}

def NN_SliceOp : NN_ShapeOp<"slice",
    "Takes `size` places along one axis, from `start` in steps of `stride`",
    [NN_HasAxisRule, NN_Rearranges, InferTypeOpAdaptor]> {
  let description = "The stride may be negative.";
  let arguments = (ins NN_Tensor:$input, I64Prop:$axis, I64Prop:$start,
                       I64Prop:$size, I64Prop:$stride);
  let assemblyFormat = [{
    $input `axis` $axis `start` $start `size` $size `stride` $stride attr-dict
    `:` functional-type(operands, results)
  }];
}

def NN_ConcatOp : NN_ShapeOp<"concat", "Joins along one axis",
    [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let arguments = (ins Variadic<NN_Tensor>:$inputs, I64Prop:$axis);
  let assemblyFormat = "$inputs `axis` $axis attr-dict `:` functional-type(operands, results)";
}

def NN_GatherOp : NN_ShapeOp<"gather", "`table[indices]`",
    [NN_HasAxisRule, NN_Rearranges, InferTypeOpAdaptor]> {
  let description = [{
    The result's shape is that of the indices, then that of one row of the
    table. An index out of range is clamped; reporting it is the graph's work.
  }];
  let arguments = (ins NN_Tensor:$table, NN_Indices:$indices);
  let extraClassDeclaration = NN_InlineAs<0, 2>.text;
  let hasFolder = 0;
}
