// Ops that slide a window over images, which are [batch, height, width, channels].

include "dialects/nn/Base.td"

// One number for the height and one for the width.
def NN_Pair : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>;

def NN_PatchesOp : NN_TensorOp<"patches", "The window at each place of an image",
    [NN_HasAxisRule, NN_Inlinable, SameOperandsAndResultElementType]> {
  let description = [{
    The result is `[batch, rows, columns, window rows, window columns, channels]`.
    Along each axis, tap `i` of window `y` is the image's place
    `y * stride + i * dilation - padding`, or `fill` if there is no such place.
    The padding and the dilation may be negative.
  }];
  let arguments = (ins NN_Floats:$input, NN_Pair:$stride, NN_Pair:$padding,
                       NN_Pair:$dilation, F64Attr:$fill);
  let results = (outs NN_Floats:$result);
  let extraClassDeclaration = NN_InlineAs<0, 0>.text;
  let hasVerifier = 1;
}

def NN_OverlapAddOp : NN_TensorOp<"overlap_add", "The transpose of `patches`",
    [NN_HasAxisRule, NN_Inlinable]> {
  let description = "Each place of the image sums the taps that lie on it.";
  let arguments = (ins NN_TensorOf<[F32]>:$input, NN_Pair:$stride, NN_Pair:$padding,
                       NN_Pair:$dilation);
  let results = (outs NN_TensorOf<[F32]>:$result);
  let extraClassDeclaration = [{
    int64_t getRepeat(unsigned) { return 0; }
    unsigned getCost();
    /// How many taps must be tried for one place along `Axis`, 0 or 1.
    int64_t getCandidates(unsigned Axis);
  }];
  let hasVerifier = 1;
}

def NN_FirstMaxOp : NN_TensorOp<"first_max",
    "The greatest element along the last axis but one", [NN_HasAxisRule, InferTypeOpAdaptor]> {
  let description = [{
    It is NaN if any element is. `place` is that of the first greatest element,
    or the last place for a NaN, and only that element gets a gradient. Places
    are `ui8` if they fit, and otherwise `i32`.
  }];
  let arguments = (ins NN_Floats:$input);
  let results = (outs NN_Floats:$result, NN_TensorOf<[UI8, I32]>:$place);
}

class NN_ConvLikeOp<string mnemonic, string text, dag factors, list<Trait> traits = []>
    : NN_TensorOp<mnemonic, text, traits # [SameOperandsElementType]> {
  let arguments = !con(factors, (ins NN_Pair:$stride, NN_Pair:$padding, NN_Pair:$dilation,
                                     I64Attr:$groups, NN_MatmulPrecision:$precision));
  let results = (outs NN_TensorOf<[F32]>:$result);
  let assemblyFormat = NN_MatmulFormat;
  let hasVerifier = 1;
}

def NN_ConvOp : NN_ConvLikeOp<"conv", "PyTorch's `conv2d`, with the channels last",
    (ins NN_Floats:$input, NN_Floats:$weight), [NN_HasAxisRule]> {
  let description = [{
    The weight is `[result channels, input channels / groups, rows, columns]`.
    Both ends of an axis are padded with zeros. As in `matmul`, the operands are
    rounded to `precision`, and products are summed in f32.
  }];
}

def NN_ConvInputGradOp : NN_ConvLikeOp<"conv_input_grad",
    "The gradient of a `conv`'s input, which is also a transposed convolution",
    (ins NN_Floats:$gradient, NN_Floats:$weight), [NN_HasAxisRule]>;

def NN_ConvWeightGradOp : NN_ConvLikeOp<"conv_weight_grad",
    "The gradient of a `conv`'s weight", (ins NN_Floats:$input, NN_Floats:$gradient),
    [NN_HasAxisRule]>;

def NN_LibraryConvOp : NN_TensorOp<"library_conv", "A convolution as a library computes it",
    [NN_Anchor, AllElementTypesMatch<["lhs", "rhs", "result"]>]> {
  let description = [{
    By its `part` it is a `conv`, a `conv_input_grad` or a `conv_weight_grad` of
    `lhs` and `rhs`, but a weight or its gradient has its input channels last.
    Sums are in f32, and only the result is rounded. With `tf32`, f32 operands may
    be rounded to TensorFloat-32. `workspace` is as in `gemm`.
  }];
  let arguments = (ins NN_ConvPart:$part, 4DTensorOf<[F16, BF16, F32]>:$lhs,
                       4DTensorOf<[F16, BF16, F32]>:$rhs, NN_Pair:$stride, NN_Pair:$padding,
                       NN_Pair:$dilation, I64Attr:$groups, UnitAttr:$tf32);
  let results = (outs 4DTensorOf<[F16, BF16, F32]>:$result, NN_TensorOf<[UI8]>:$workspace);
  let assemblyFormat = "$part $lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    Skeleton getSkeleton() { return Skeleton::Library; }
    /// The forward convolution's three tensors, or their gradients.
    mlir::Value getImages() { return getPart() == ConvPart::Data ? getResult() : getLhs(); }
    mlir::Value getFilter() { return getPart() == ConvPart::Filter ? getResult() : getRhs(); }
    mlir::Value getFeatures() {
      if (getPart() == ConvPart::Forward)
        return getResult();
      return getPart() == ConvPart::Data ? getLhs() : getRhs();
    }
  }];
}
