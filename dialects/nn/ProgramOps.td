// Ops that give a program its structure.

include "dialects/nn/Base.td"
include "mlir/IR/SymbolInterfaces.td"

def NN_GlobalOp : NN_Op<"global", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A tensor that outlives an entry";
  let description = [{
    The symbol of a parameter or of model state is its dotted path. Any other
    starts with its role, as in `@input$image`. A `scratch` global is never
    saved. An `average` is the running average of the parameter of its name. An
    `output` is the result of one `predict` entry, and lasts until another runs.
    Those entries read a `served` global, if there is one, in place of the weight of
    its name.

    With `whole`, each replica holds only its share of a tensor of that type; see
    `nn.collective`. One that is `offloaded` lies in the host's memory. Until the pass
    `fetch`, any op may use these, and a read may have the whole type.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, NN_Role:$role, TypeAttrOf<NN_Tensor>:$type,
                       OptionalAttr<TypeAttrOf<NN_Tensor>>:$whole, UnitAttr:$offloaded);
  let builders = [OpBuilder<(ins "llvm::StringRef":$Symbol, "Role":$Kind, "mlir::Type":$Tensor), [{
    build($_builder, $_state, Symbol, Kind, llvm::cast<mlir::RankedTensorType>(Tensor),
          mlir::TypeAttr(), /*offloaded=*/false);
  }]>];
  let assemblyFormat = [{
    $role $sym_name (`offloaded` $offloaded^)? attr-dict `:` $type (`of` $whole^)?
  }];
  let extraClassDeclaration = [{
    static std::string getSymbolFor(Role Kind, llvm::StringRef Name);
    /// The name under which the runtime knows it: the symbol less its prefix.
    llvm::StringRef getTensorName();
    /// Whether it is a parameter, trained or frozen.
    bool isParameter() { return getRole() == Role::Parameter || getRole() == Role::Frozen; }
  }];
}

def NN_EntryOp : NN_Op<"entry", [IsolatedFromAbove, NoTerminator, SingleBlock,
                                 NoRegionArguments, HasParent<"::mlir::ModuleOp">]> {
  let summary = "One thing that the runtime can run";
  let description = [{
    `initialize` sets parameters and model state; `prepare` sets the optimizer's
    state once weights are loaded; `train` makes one update; `evaluate` scores
    one batch; `predict` computes one `exec.output`. `rows` is how many leading
    rows of the inputs it reads. `shorter` does what `train` does, for a batch in
    which each `exec.varying` input has at most its number of `lengths`. `serve`
    does what `initialize` does, for the `served` globals.

    Every read sees the value from before the entry, and all writes take effect
    together at its end. A global is written at most once.
  }];
  let arguments = (ins NN_EntryKind:$kind, DefaultValuedProp<I64Prop, "0">:$rows,
                       OptionalAttr<DenseI64ArrayAttr>:$lengths);
  let builders = [OpBuilder<(ins "EntryKind":$Kind, "int64_t":$Rows), [{
    build($_builder, $_state, Kind, Rows, mlir::DenseI64ArrayAttr());
  }]>];
  let regions = (region SizedRegion<1>:$graph);
  let assemblyFormat = [{
    $kind (`rows` $rows^)? (`lengths` $lengths^)? attr-dict-with-keyword $graph
  }];
  let hasRegionVerifier = 1;
}

def NN_LoopOp : NN_Op<"loop", [Pure, IsolatedFromAbove, NoTerminator, SingleBlock,
                               NoRegionArguments, AttrSizedOperandSegments]> {
  let summary = "Runs its graph `times` times";
  let description = [{
    The graph is like an entry's, with the loop's variables in place of globals:

    - `@carried$N` is operand N of `carried` in the first turn, and then what the turn
      before wrote to it. The first results are their last values.
    - `@sliced$N` is the turn's own place along the first axis of that operand. An
      index is a slice of an `iota`.
    - `@fixed$N` is that operand.
    - What a turn writes to `@stacked$N` lies at its own place in further result N.

    A variable may be seen in any shape. With `reverse` the places are taken from the
    last. A `lean` loop is there to save memory: no work moves out of it, and its
    derivative keeps only what is carried, and runs each turn again. One that
    `streams` fetches a sharded or offloaded operand anew in each turn.
  }];
  let arguments = (ins Variadic<NN_Tensor>:$carried, Variadic<NN_Tensor>:$sliced,
                       Variadic<NN_Tensor>:$fixed, I64Prop:$times, UnitAttr:$reverse,
                       UnitAttr:$lean, UnitAttr:$streams);
  let results = (outs Variadic<NN_Tensor>:$results);
  let regions = (region SizedRegion<1>:$graph);
  let assemblyFormat = [{
    $times (`reverse` $reverse^)? (`lean` $lean^)? (`streams` $streams^)?
    (`carried` `(` $carried^ `)`)? (`sliced` `(` $sliced^ `)`)? (`fixed` `(` $fixed^ `)`)?
    attr-dict-with-keyword $graph `:` functional-type(operands, results)
  }];
  let hasRegionVerifier = 1;
}

def NN_ReadOp : NN_Op<"read", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A global's value from before the entry, or a variable's from before the turn";
  let arguments = (ins FlatSymbolRefAttr:$global);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "$global attr-dict `:` type($result)";
}

def NN_WriteOp : NN_Op<"write", [ParentOneOf<["EntryOp", "LoopOp"]>,
                                 DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A global's value after the entry, unless the guard is false";
  let description = "In a loop it is a variable's value after the turn, and has no guard.";
  let arguments = (ins FlatSymbolRefAttr:$global, NN_Tensor:$value,
                       Optional<0DTensorOf<[I1]>>:$guard);
  let assemblyFormat = [{
    $global `=` $value (`if` $guard^)? attr-dict `:` type($value) (`,` type($guard)^)?
  }];
}

def NN_YieldOp : NN_Op<"yield", [Pure, Terminator,
                                 ParentOneOf<["GradOp", "FusionOp", "RoutineOp"]>]> {
  let summary = "The results of a region";
  let arguments = (ins Variadic<NN_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def NN_GradOp : NN_Op<"grad", [RecursiveMemoryEffects, SingleBlock, AttrSizedOperandSegments]> {
  let summary = "Runs its region and differentiates it";
  let description = [{
    The region takes the parameters as arguments; what else it uses is constant.
    The first values that it yields are objectives, one for each seed and of that
    seed's type. The results are all yielded values, then for each parameter the
    gradient of the sum of the objectives times their seeds. With `reaches`, that sum
    has only the objectives whose lists hold the parameter's number.

    The region sees one part of the batch, and the results are those of the
    whole. Each replica runs it `parts` times; see `nn.part`. Gradients add up,
    and `merges`, needed only if there are several parts or replicas, says how
    each yielded value does:

    - `sum`.
    - `same`: every part yields the same.
    - `fault`: these are scalars, and come from the first part in which the first
      of them is not 0.

    With `whole`, the region sees the whole batch on every replica, and nothing merges.
  }];
  let arguments = (ins Variadic<NN_Floats>:$parameters, Variadic<NN_Floats>:$seeds,
                       OptionalAttr<StrArrayAttr>:$merges,
                       DefaultValuedProp<I64Prop, "1">:$parts, UnitAttr:$whole,
                       OptionalAttr<TypedArrayAttrBase<DenseI64ArrayAttr, "lists">>:$reaches);
  let builders = [OpBuilder<(ins "mlir::TypeRange":$Results, "mlir::ValueRange":$Parameters,
                                 "mlir::ValueRange":$Seeds), [{
    build($_builder, $_state, Results, Parameters, Seeds, mlir::ArrayAttr(), /*parts=*/1,
          /*whole=*/false, mlir::ArrayAttr());
  }]>];
  let results = (outs Variadic<NN_Tensor>:$results);
  let regions = (region SizedRegion<1>:$forward);
  let assemblyFormat = [{
    `(` $parameters `)` `seeds` `(` $seeds `)` (`parts` $parts^)? (`whole` $whole^)?
    (`merges` $merges^)? (`reaches` $reaches^)? attr-dict-with-keyword $forward
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    mlir::ResultRange getYielded() { return getResults().drop_back(getParameters().size()); }
    mlir::ResultRange getGradients() { return getResults().take_back(getParameters().size()); }
    /// How the parts' values of any result merge.
    Merge getMerge(mlir::OpResult Result);
  }];
  let hasRegionVerifier = 1;
}

def NN_FusionOp : NN_Op<"fusion", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "Ops that run as one kernel";
  let description = [{
    Only its operands and results are ever in memory. If `overwrites` is not
    empty it holds, for each result, the operand whose storage the result takes,
    or -1. The two may differ in shape.
  }];
  let arguments = (ins NN_Skeleton:$skeleton, Variadic<NN_Tensor>:$inputs,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$overwrites);
  let results = (outs Variadic<NN_Tensor>:$results);
  let regions = (region SizedRegion<1>:$graph);
  let assemblyFormat = [{
    $skeleton `(` $inputs `)` (`overwrites` $overwrites^)? attr-dict-with-keyword
    $graph `:` functional-type(operands, results)
  }];
  let hasRegionVerifier = 1;
}

def NN_RoutineOp : NN_Op<"routine", [Symbol, IsolatedFromAbove, SingleBlock,
                                     HasParent<"::mlir::ModuleOp">]> {
  let summary = "An outlined fusion, shared by its calls";
  let description = [{
    Its kernel takes the storage of each argument, then that of each result that
    overwrites none.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, NN_Skeleton:$skeleton,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$overwrites);
  let regions = (region SizedRegion<1>:$graph);
  let assemblyFormat = [{
    $skeleton $sym_name (`overwrites` $overwrites^)? attr-dict-with-keyword $graph
  }];
  let extraClassDeclaration = [{
    mlir::OperandRange getYielded() { return getBody()->getTerminator()->getOperands(); }
    /// The argument whose storage a result takes.
    std::optional<unsigned> getOverwritten(unsigned Result);
  }];
  let hasRegionVerifier = 1;
}

def NN_CallOp : NN_TensorOp<"call", "Runs a routine",
                            [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$routine, Variadic<NN_Tensor>:$inputs);
  let results = (outs Variadic<NN_Tensor>:$results);
  let assemblyFormat = "$routine `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
}
