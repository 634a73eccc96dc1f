// Ops that make a tensor out of no other.

include "dialects/nn/Base.td"

def NN_ConstantOp : NN_TensorOp<"constant", "One value in every element",
    [ConstantLike, NN_Inlinable, AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins ElementsAttr:$value);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let extraClassDeclaration = NN_InlineAs<0, 0>.text;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def NN_DataOp : NN_TensorOp<"data", "Given elements, kept in memory",
    [AllTypesMatch<["value", "result"]>]> {
  let description = [{
    Unlike a constant, it never becomes part of a kernel, so kernels that differ
    only in their data are shared.
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
}

def NN_IotaOp : NN_TensorOp<"iota", "Each element's row-major position", [NN_Inlinable]> {
  let results = (outs NN_Indices:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let extraClassDeclaration = NN_InlineAs<0, 0>.text;
}

def NN_RandomOp : NN_TensorOp<"random", "Counter-based random numbers", [NN_Inlinable]> {
  let description = [{
    The element at row-major position `i` comes from the words `w0..w3` of
    Philox4x32-10, with the low and high halves of `seed` as its key and, as its
    counter, the low and high halves of `offset + i`, then `stream`, then the
    low half of `draw`. With `u(w) = (w >> 8) / 2**24`, `uniform` is `u(w0)`,
    and `normal` is `sqrt(-2 log(1 - u(w0))) * cos(2 pi u(w1))`.

    `stream` tells a program's random ops apart, `draw` is the batch number, and
    `offset` places a part of a batch within the whole.
  }];
  let arguments = (ins NN_Distribution:$distribution, 0DTensorOf<[I64]>:$seed,
                       0DTensorOf<[I32]>:$stream, 0DTensorOf<[I64]>:$draw,
                       0DTensorOf<[I64]>:$offset);
  let results = (outs NN_TensorOf<[F32]>:$result);
  let assemblyFormat = "$distribution operands attr-dict `:` type(operands) `->` type($result)";
  let extraClassDeclaration = NN_InlineAs<0, 120>.text;
}
