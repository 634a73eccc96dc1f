// The exec dialect: what the runtime does, in order.

include "dialects/exec/Enums.td"
include "dialects/nn/Base.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Exec_Dialect : Dialect {
  let name = "exec";
  let cppNamespace = "::ingot::exec";
  let summary = "A fixed order of commands over planned memory";
  let description = [{
    There are no tensor values here: each command declares the slices of the
    arenas that it reads and writes. The dialect also holds what the host does
    around the commands (options, readers, the recipe), which the front end
    states and no pass changes. Together they become the executable's Program.
  }];
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::ingot::nn::NNDialect"];
  let hasOperationAttrVerify = 1;
}

def Exec_Slice : AttrDef<Exec_Dialect, "Slice"> {
  let mnemonic = "slice";
  let summary = "Bytes of an arena, and the value that they are meant to hold";
  let description = [{
    `contents` numbers that value within its list of commands. 0 stands for what
    the bytes held before the list began.

    In a loop, a slice may be one turn's place in a larger value. It then has a step for
    each loop around it, the outermost first: the bytes that it moves with a turn.
  }];
  let parameters = (ins EnumParameter<Exec_Arena>:$arena, "int64_t":$offset,
                        "int64_t":$bytes, "int64_t":$contents,
                        OptionalArrayRefParameter<"int64_t">:$steps);
  let builders = [AttrBuilder<(ins "Arena":$Where, "int64_t":$Offset, "int64_t":$Bytes,
                                   "int64_t":$Contents), [{
    return $_get($_ctxt, Where, Offset, Bytes, Contents, llvm::ArrayRef<int64_t>());
  }]>];
  let assemblyFormat = "`<` $arena $offset `+` $bytes `holds` $contents (`steps` $steps^)? `>`";
  let genVerifyDecl = 1;
}

def Exec_Node : AttrDef<Exec_Dialect, "Node"> {
  let mnemonic = "node";
  let summary = "One step of a formula";
  let parameters = (ins "::mlir::StringAttr":$kind, "::mlir::DenseI32ArrayAttr":$operands,
                        "::mlir::DenseF64ArrayAttr":$numbers,
                        OptionalParameter<"::mlir::StringAttr">:$report);
  let assemblyFormat = "`<` $kind `of` $operands `with` $numbers (`from` $report^)? `>`";
}

def Exec_Formula : TypedArrayAttrBase<Exec_Node, "a formula">;
def Exec_Slices : TypedArrayAttrBase<Exec_Slice, "slices">;

class Exec_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Exec_Dialect, mnemonic, traits> {
  let summary = text;
}

class Exec_ModuleOp<string mnemonic, string text, list<Trait> traits = []>
    : Exec_Op<mnemonic, text, traits # [HasParent<"::mlir::ModuleOp">]>;

// What the host does.

include "dialects/exec/Data.td"

def Exec_RecipeOp : Exec_ModuleOp<"recipe", "How the training loop runs"> {
  let description = "It has either `steps` or `epochs`.";
  let arguments = (ins I64Attr:$batch, OptionalAttr<I64Attr>:$steps,
                       OptionalAttr<F64Attr>:$epochs, BoolAttr:$shuffle,
                       OptionalAttr<Exec_Holdout>:$holdout);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Exec_SettingsOp : Exec_ModuleOp<"settings", "Settings that change only speed and memory"> {
  let description = [{
    `micro_batch` is the rows that the forward pass takes at once. The batch
    is `splittable` at multiples of `grain` if the user left that open and the model
    allows it; `mixer` is the place that forbids it, and `norms` says that it is a
    batch norm.

    `recompute` applies to the leading `recomputed` share of the forward pass.
    `memory` and `host_memory` are the budgets of one replica, in bytes. `window`, which
    `fetch` sets, is how many bytes may be on their way to or from the kernels.
    `narrow_moments` is `moments = bf16`. With `plain_attention`, no
    target uses its attention kernel. With `lean_workspace`, a library gets less
    memory than is advised. With `subnormals`, which `keep-subnormals` sets, no
    number is taken for 0 because it is below the normal range of f32.
  }];
  let arguments = (ins DefaultValuedAttr<NN_Precision, "nn::Precision::F32">:$precision,
                       DefaultValuedAttr<I64Attr, "1">:$micro_batch, UnitAttr:$splittable,
                       DefaultValuedAttr<I64Attr, "1">:$grain,
                       OptionalAttr<LocationAttr>:$mixer, UnitAttr:$norms,
                       DefaultValuedAttr<NN_Recompute, "nn::Recompute::Auto">:$recompute,
                       DefaultValuedAttr<F64Attr, "1.0">:$recomputed,
                       OptionalAttr<I64Attr>:$memory, OptionalAttr<I64Attr>:$host_memory,
                       DefaultValuedAttr<I64Attr, "1">:$replicas,
                       DefaultValuedAttr<NN_Sharding, "nn::Sharding::Auto">:$shard,
                       DefaultValuedAttr<NN_Offload, "nn::Offload::Auto">:$offload,
                       OptionalAttr<I64Attr>:$window, UnitAttr:$narrow_moments,
                       UnitAttr:$plain_attention, UnitAttr:$lean_workspace,
                       UnitAttr:$subnormals);
  let assemblyFormat = [{
    oilist(`precision` $precision | `recompute` $recompute | `shard` $shard
           | `offload` $offload) attr-dict
  }];
  let extraClassDeclaration = [{
    /// Null in a module that states none, where every default holds.
    static SettingsOp of(mlir::ModuleOp Module);
    /// The budgets, or the largest number where there is none.
    int64_t memoryLimit() { return static_cast<int64_t>(getMemory().value_or(INT64_MAX)); }
    int64_t hostLimit() { return static_cast<int64_t>(getHostMemory().value_or(INT64_MAX)); }
    /// Whether there are replicas, which divide at least \p Least.
    bool shards(nn::Sharding Least) { return getReplicas() > 1 && getShard() >= Least; }
    /// Whether some tensors are not where the kernels need them.
    bool streams() {
      return shards(nn::Sharding::Full) || getOffload() >= nn::Offload::Optimizer;
    }
  }];
  let hasVerifier = 1;
}

def Exec_OptionOp : Exec_ModuleOp<"option", "A value that `--set` can change"> {
  let description = "A number also has a global of role `option` and the same name.";
  let arguments = (ins StrAttr:$name, AnyAttrOf<[F64Attr, StrAttr]>:$defaultValue);
  let assemblyFormat = "$name `=` $defaultValue attr-dict";
}

def Exec_RequireOp : Exec_ModuleOp<"require", "A condition that the options must meet"> {
  let description = "See `Requirement` in `runtime/abi/program.proto`.";
  let arguments = (ins StrAttr:$condition, StrArrayAttr:$message);
  let assemblyFormat = "$condition `else` $message attr-dict";
}

def Exec_MeanOp : Exec_ModuleOp<"mean", "A metric or, with no name, a term of the loss"> {
  let description = [{
    `sum` (f32) and `count` (i64) are the names of two reports. A metric that is no
    mean over samples has a formula, with which the host finishes it: for `validation`,
    and for `training` if the device cannot. See `Node` in `runtime/abi/program.proto`.
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$sum, StrAttr:$count,
                       OptionalAttr<Exec_Formula>:$training,
                       OptionalAttr<Exec_Formula>:$validation);
  let assemblyFormat = [{
    $name `=` $sum `over` $count (`training` $training^)? (`validation` $validation^)? attr-dict
  }];
}

def Exec_BatchesOp : Exec_ModuleOp<"batches", "Says that validation takes only whole batches"> {
  let description = [{
    The loss compares samples, so one replica scores each batch, and none is padded.
    `refusal` says why the last samples cannot be scored, if no entries add up to them.
  }];
  let arguments = (ins StrAttr:$refusal);
  let assemblyFormat = "`else` $refusal attr-dict";
}

def Exec_CheckOp : Exec_ModuleOp<"check", "Explains one value of the fault report"> {
  let description = [{
    The checks are numbered in the module's order. One with a `message` is of no
    index, and that is its whole error.
  }];
  let arguments = (ins StrAttr:$what, StrAttr:$source, I64Attr:$limit, I64Attr:$perRow,
                       OptionalAttr<StrAttr>:$message);
  let assemblyFormat = "$what `from` $source `below` $limit `per_row` $perRow attr-dict";
}

def Exec_OutputOp : Exec_ModuleOp<"output", "Something that `predict` can write"> {
  let description = [{
    The module's `predict` entries belong to its outputs in order, `entries` to
    each. They read the `inputs`, and leave rows of the type `sample` at the start
    of the prediction arena, which a training run never allocates.

    The values are in the coding of the input `as`, or are the scores or numbers
    of the classes of the input `label`. If it `mixes`, one row affects another.
  }];
  let arguments = (ins StrAttr:$name, TypeAttrOf<NN_Tensor>:$sample, StrArrayAttr:$inputs,
                       I64Attr:$entries, OptionalAttr<StrAttr>:$as,
                       OptionalAttr<StrAttr>:$label, UnitAttr:$mixes);
  let assemblyFormat = [{
    $name `from` $inputs (`as` $as^)? (`label` $label^)? attr-dict `:` $sample
  }];
  let hasVerifier = 1;
}

def Exec_FingerprintOp : Exec_ModuleOp<"fingerprint", "Hashes of all that decides what is learned"> {
  let description = "See `Program.fingerprint` in `runtime/abi/program.proto`.";
  let arguments = (ins DictionaryAttr:$parts);
  let assemblyFormat = "$parts attr-dict-with-keyword";
}

def Exec_WeightsOp : Exec_ModuleOp<"weights", "What loaded weights are checked against"> {
  let description = "See the fields of these names in `Program`, in `runtime/abi/program.proto`.";
  let arguments = (ins DictionaryAttr:$forward, DictionaryAttr:$definitions, StrArrayAttr:$unused);
  let assemblyFormat = [{
    `forward` $forward `definitions` $definitions `unused` $unused attr-dict-with-keyword
  }];
}

// What the device does.

def Exec_ArenaOp : Exec_ModuleOp<"arena", "An arena's size and, if constant, its bytes"> {
  let arguments = (ins Exec_Arena:$arena, I64Attr:$bytes, OptionalAttr<DenseI8ArrayAttr>:$data);
  let assemblyFormat = "$arena $bytes (`=` $data^)? attr-dict";
  let hasVerifier = 1;
}

def Exec_TensorOp : Exec_ModuleOp<"tensor", "Where a global lies"> {
  let description = "If it is `sharded`, the slice holds only this replica's share of it.";
  let arguments = (ins NN_Role:$role, StrAttr:$name, TypeAttrOf<NN_Tensor>:$type,
                       Exec_Slice:$slice, UnitAttr:$sharded);
  let assemblyFormat = "$role $name (`sharded` $sharded^)? `at` $slice attr-dict `:` $type";
  let hasVerifier = 1;
}

def Exec_CommandsOp : Exec_ModuleOp<"commands", "The commands of one entry",
    [IsolatedFromAbove, NoTerminator, SingleBlock, NoRegionArguments]> {
  let description = [{
    `temporaries` is how far the list reaches into the temporary or the prediction arena.
    The rest is as for `nn.entry`.
  }];
  let arguments = (ins NN_EntryKind:$kind, DefaultValuedProp<I64Prop, "0">:$rows,
                       DefaultValuedProp<I64Prop, "0">:$temporaries,
                       OptionalAttr<DenseI64ArrayAttr>:$lengths);
  let regions = (region SizedRegion<1>:$list);
  let assemblyFormat = [{
    $kind (`rows` $rows^)? (`lengths` $lengths^)? (`temporaries` $temporaries^)?
    attr-dict-with-keyword $list
  }];
  let hasVerifier = 1;
}

def Exec_LoopOp : Exec_Op<"loop", "Runs its commands `times` times",
    [ParentOneOf<["CommandsOp", "LoopOp"]>, NoTerminator, SingleBlock, NoRegionArguments]> {
  let description = [{
    A turn finds what is `carried`, and leaves the `next` of each in its place. It may
    wait only for the collectives that it starts.
  }];
  let arguments = (ins I64Prop:$times, Exec_Slices:$carried, Exec_Slices:$next);
  let regions = (region SizedRegion<1>:$list);
  let assemblyFormat = "$times `carried` $carried `next` $next attr-dict-with-keyword $list";
  let hasVerifier = 1;
}

def Exec_LaunchOp : Exec_Op<"launch", "Runs a kernel",
    [ParentOneOf<["CommandsOp", "LoopOp", "GemmOp"]>, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = [{
    The kernel's arguments are the slices read, then those written, then nothing
    for `updates`: each of those is one of the slices read, with new contents.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Exec_Slices:$reads,
                       Exec_Slices:$writes, Exec_Slices:$updates);
  let assemblyFormat = "$kernel `reads` $reads `writes` $writes `updates` $updates attr-dict";
  let hasVerifier = 1;
}

def Exec_MergedOp : Exec_ModuleOp<"merged", "A kernel that runs several routines side by side",
    [Symbol, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = [{
    Part `i` is a run of `routines[i]`, whose pointers are the kernel's arguments
    with the numbers `pointers[i]`. No part touches what another writes.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, FlatSymbolRefArrayAttr:$routines,
                       TypedArrayAttrBase<DenseI64ArrayAttr, "lists of numbers">:$pointers);
  let assemblyFormat = "$sym_name `runs` $routines `on` $pointers attr-dict";
  let hasVerifier = 1;
}

def Exec_GemmOp : Exec_Op<"gemm", "Has a library compute an `nn.gemm`",
    [ParentOneOf<["CommandsOp", "LoopOp"]>, NoTerminator, SingleBlock, NoRegionArguments]> {
  let description = [{
    `sizes` are batch, M, N and K. The slices of `lhs` and `rhs` start at their
    first matrices. If the library lacks the bias or the activation, it leaves
    both out, and the launch in `fallback` applies them. Likewise for the `sums`. If
    it refuses the bare matmul too, the kernel `substitute` computes that. It takes
    `lhs`, `rhs`, any addend that is not in the result's place, and the result.
    `gelu` writes the `preactivation`, and `gelugrad` reads it.

    `element` is the type of `lhs` and `rhs`, and `resultElement`, if it differs,
    that of the rest. The result may lie where the addend does. `routine` is the name
    that the call has had since `outline`, and has in a profile.
  }];
  let arguments = (ins TypeAttr:$element, ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<4>]>:$sizes,
                       Exec_Slice:$lhs, DenseI64ArrayAttr:$lhsStrides,
                       Exec_Slice:$rhs, DenseI64ArrayAttr:$rhsStrides,
                       Exec_Slice:$result, Exec_Slice:$workspace,
                       OptionalAttr<Exec_Slice>:$addend, OptionalAttr<Exec_Slice>:$bias,
                       NN_Activation:$activation, OptionalAttr<Exec_Slice>:$preactivation,
                       DefaultValuedAttr<NN_Summed, "nn::Summed::None">:$summed,
                       OptionalAttr<Exec_Slice>:$sums,
                       OptionalAttr<TypeAttr>:$resultElement, UnitAttr:$tf32,
                       OptionalAttr<FlatSymbolRefAttr>:$substitute, OptionalAttr<StrAttr>:$routine);
  let regions = (region MaxSizedRegion<1>:$fallback);
  let assemblyFormat = [{
    $element (`to` $resultElement^)? $sizes `then` $activation (`summed` $summed^)?
    attr-dict (`fallback` $fallback^)?
  }];
  let extraClassDeclaration = [{
    /// Whether there is an addend that does not lie where the result does.
    bool hasAddendApart() {
      SliceAttr Addend = getAddendAttr(), Result = getResultAttr();
      return Addend && (Addend.getArena() != Result.getArena() ||
                        Addend.getOffset() != Result.getOffset());
    }
  }];
  let hasVerifier = 1;
}

def Exec_ConvOp : Exec_Op<"conv", "Has a library compute an `nn.library_conv`",
    [ParentOneOf<["CommandsOp", "LoopOp"]>]> {
  let description = [{
    See `Convolution` in `runtime/abi/program.proto`. If the library refuses it,
    the kernel `substitute` runs, on the images, the filter and the features.
  }];
  let arguments = (ins NN_ConvPart:$part, TypeAttr:$element,
                       Exec_Slice:$images, DenseI64ArrayAttr:$imagesShape,
                       Exec_Slice:$filter, DenseI64ArrayAttr:$filterShape,
                       Exec_Slice:$features, DenseI64ArrayAttr:$featuresShape,
                       Exec_Slice:$workspace, DenseI64ArrayAttr:$stride,
                       DenseI64ArrayAttr:$padding, DenseI64ArrayAttr:$dilation, UnitAttr:$tf32,
                       OptionalAttr<FlatSymbolRefAttr>:$substitute, OptionalAttr<StrAttr>:$routine);
  let assemblyFormat = "$part $element $imagesShape `by` $filterShape `to` $featuresShape attr-dict";
  let hasVerifier = 1;
}

def Exec_StartOp : Exec_Op<"start", "Starts a collective, which runs beside later commands",
    [ParentOneOf<["CommandsOp", "LoopOp"]>]> {
  let description = [{
    The source holds the values that it `reads`, and may be padded, as may the target.
    A sum in place leaves them their numbers, and any other collective `writes` one.
    Until its `exec.wait`, nothing may write its source or touch its target.
  }];
  let arguments = (ins NN_Collective:$kind, TypeAttr:$element, Exec_Slice:$source,
                       Exec_Slice:$target, Exec_Slices:$reads, Exec_Slices:$writes);
  let results = (outs NN_Token:$token);
  let assemblyFormat = [{
    $kind $element $source `to` $target `reads` $reads `writes` $writes attr-dict
  }];
  let hasVerifier = 1;
}

def Exec_WaitOp : Exec_Op<"wait", "Waits for a collective, and so for those that started before it",
    [ParentOneOf<["CommandsOp", "LoopOp"]>]> {
  let arguments = (ins NN_Token:$token);
  let assemblyFormat = "$token attr-dict";
}
