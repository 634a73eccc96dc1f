// What the exec dialect says about data. The parameters are the readers' arguments in
// the language, and one that is left out has its default there.

def Exec_ArrayFormat : AttrDef<Exec_Dialect, "ArrayFormat"> {
  let mnemonic = "array";
  let summary = "The arguments of idx() and npy()";
  let parameters = (ins DefaultValuedParameter<"bool", "false">:$idx,
                        OptionalParameter<"::mlir::StringAttr">:$key);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Exec_CharsFormat : AttrDef<Exec_Dialect, "CharsFormat"> {
  let mnemonic = "chars";
  let summary = "The arguments of chars()";
  let parameters = (ins OptionalParameter<"::mlir::StringAttr">:$encoding);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Exec_TokensFormat : AttrDef<Exec_Dialect, "TokensFormat"> {
  let mnemonic = "tokens";
  let summary = "The arguments of tokens()";
  let parameters = (ins OptionalParameter<"::mlir::StringAttr">:$dtype,
                        DefaultValuedParameter<"uint64_t", "0">:$offset);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Exec_TableFormat : AttrDef<Exec_Dialect, "TableFormat"> {
  let mnemonic = "table";
  let summary = "The arguments of csv(), jsonl() and parquet()";
  let parameters = (ins "::mlir::ArrayAttr":$columns,
                        DefaultValuedParameter<"Missing", "Missing::Error">:$missing,
                        OptionalParameter<"::mlir::ArrayAttr">:$missing_marks,
                        DefaultValuedParameter<"bool", "false">:$standardize,
                        DefaultValuedParameter<"bool", "false">:$categories,
                        DefaultValuedParameter<"Unknown", "Unknown::Error">:$unknown,
                        OptionalParameter<"::mlir::StringAttr">:$encoding,
                        OptionalParameter<"::mlir::StringAttr">:$decimal,
                        OptionalParameter<"::mlir::StringAttr">:$dates,
                        OptionalParameter<"::std::optional<uint64_t>">:$skip,
                        OptionalParameter<"::std::optional<uint64_t>">:$footer,
                        OptionalParameter<"::mlir::ArrayAttr">:$header);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Exec_ImagesFormat : AttrDef<Exec_Dialect, "ImagesFormat"> {
  let mnemonic = "images";
  let summary = "The arguments of images()";
  let parameters = (ins DefaultValuedParameter<"int64_t", "0">:$crop,
                        DefaultValuedParameter<"bool", "false">:$flip,
                        DefaultValuedParameter<"bool", "false">:$stretch);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Exec_Holdout : AttrDef<Exec_Dialect, "Holdout"> {
  let mnemonic = "holdout";
  let summary = "The share of the training data that validation takes";
  let description = "It is chosen at random, or is the end, or is whole groups of a column.";
  let parameters = (ins "::mlir::FloatAttr":$share, DefaultValuedParameter<"bool", "false">:$last,
                        OptionalParameter<"::mlir::StringAttr">:$by);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Exec_ReaderOp : Exec_ModuleOp<"reader", "Fills inputs from a file"> {
  let description = [{
    In the path `{name}` stands for an option, and `{{` and `}}` for braces. An
    empty name among the inputs drops that result. With `windows`, the results are
    consecutive rows and the rows that follow them.
  }];
  let arguments = (ins StrAttr:$path,
                       AnyAttrOf<[Exec_ArrayFormat, Exec_CharsFormat, Exec_TokensFormat,
                                  Exec_TableFormat, Exec_ImagesFormat]>:$format,
                       StrArrayAttr:$inputs, UnitAttr:$validation, UnitAttr:$windows);
  let assemblyFormat = [{
    (`validation` $validation^)? (`windows` $windows^)? $path `as` $format `->` $inputs attr-dict
  }];
}

def Exec_InputUseOp : Exec_ModuleOp<"input_use", "How the model depends on an input's coding"> {
  let description = "See `InputUse` in `runtime/abi/program.proto`.";
  let arguments = (ins StrAttr:$input, StrArrayAttr:$weights, DenseI64ArrayAttr:$room);
  let assemblyFormat = "$input `meets` $weights `room` $room attr-dict";
}

def Exec_VaryingOp : Exec_ModuleOp<"varying", "An input whose samples differ in length"> {
  let description = "See `varying_inputs` in `runtime/abi/program.proto`.";
  let arguments = (ins StrAttr:$input);
  let assemblyFormat = "$input attr-dict";
}
