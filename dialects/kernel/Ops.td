// The kernel dialect: one launch, for any target.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "dialects/nn/Base.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::ingot::kernel";
  let summary = "The body of one launch";
  let description = [{
    A kernel runs as independent groups, each of some lanes. It reaches memory
    through flat pointers, and computes on scalars and 1-D vectors with the
    upstream `arith`, `math`, `scf` and `vector` ops. It leaves out allocation,
    atomics and every target's intrinsics. Offsets count elements.
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

def Kernel_Pointer : TypeDef<Kernel_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "pointer";
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

def Kernel_Value : AnyTypeOf<[AnySignlessInteger, AnyFloat, FixedVectorOfRank<[1]>]>;

// In elements, as offsets are: a power of two that divides the address.
def Kernel_Alignment : DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositivePowerOf2]>, "1">;

class Kernel_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits> {
  let summary = text;
}

class Kernel_PointsTo<string value> : PredOpTrait<"the pointer is to the value's elements",
    CPred<"::llvm::cast<::ingot::kernel::PointerType>($pointer.getType()).getElement() == "
          "::mlir::getElementTypeOrSelf($" # value # ")">>;

def Kernel_FuncOp : Kernel_Op<"func", "A kernel",
    [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator, HasParent<"::mlir::ModuleOp">]> {
  let description = [{
    The body runs once for each lane of each group. Its arguments are pointers,
    and nothing written through one is reached through another. `elements` is
    about how many one group handles: a hint for sharing out the groups.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       ConfinedAttr<I64Attr, [IntPositive]>:$groups,
                       ConfinedAttr<I64Attr, [IntPositive]>:$lanes,
                       ConfinedAttr<I64Attr, [IntPositive]>:$elements);
  let regions = (region SizedRegion<1>:$code);
  let assemblyFormat = [{
    $sym_name `groups` $groups `lanes` $lanes `elements` $elements attr-dict-with-keyword $code
  }];
  let hasRegionVerifier = 1;
}

class Kernel_IdOp<string mnemonic, string text> : Kernel_Op<mnemonic, text, [Pure]> {
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_GroupIdOp : Kernel_IdOp<"group_id", "Which group this is">;
def Kernel_LaneIdOp : Kernel_IdOp<"lane_id", "Which lane of its group this is">;

def Kernel_LoadOp : Kernel_Op<"load", "Reads consecutive elements", [Kernel_PointsTo<"result">]> {
  let arguments = (ins Arg<Kernel_Pointer, "", [MemRead]>:$pointer, I64:$offset,
                       Kernel_Alignment:$alignment);
  let results = (outs Kernel_Value:$result);
  let assemblyFormat = "$pointer `[` $offset `]` attr-dict `:` qualified(type($pointer)) `->` type($result)";
}

def Kernel_GatherOp : Kernel_Op<"gather", "Reads one element at each offset",
    [Kernel_PointsTo<"result">, AllShapesMatch<["offsets", "result"]>]> {
  let arguments = (ins Arg<Kernel_Pointer, "", [MemRead]>:$pointer,
                       FixedVectorOfRankAndType<[1], [I64]>:$offsets);
  let results = (outs FixedVectorOfRank<[1]>:$result);
  let assemblyFormat = [{
    $pointer `[` $offsets `]` attr-dict `:` qualified(type($pointer)) `,` type($offsets) `->` type($result)
  }];
}

def Kernel_PrefetchOp : Kernel_Op<"prefetch", "Hints that an element will be read soon"> {
  let arguments = (ins Kernel_Pointer:$pointer, I64:$offset);
  let assemblyFormat = "$pointer `[` $offset `]` attr-dict `:` qualified(type($pointer))";
}

def Kernel_StoreOp : Kernel_Op<"store", "Writes consecutive elements", [Kernel_PointsTo<"value">]> {
  let arguments = (ins Kernel_Value:$value, Arg<Kernel_Pointer, "", [MemWrite]>:$pointer,
                       I64:$offset, Kernel_Alignment:$alignment);
  let assemblyFormat = "$value `,` $pointer `[` $offset `]` attr-dict `:` type($value) `,` qualified(type($pointer))";
}

def Kernel_ReduceLanesOp : Kernel_Op<"reduce_lanes",
    "Combines a scalar over the group's lanes, in a fixed order, for all of them",
    [SameOperandsAndResultType]> {
  let description = "Every lane must reach it. Integers are signed.";
  let arguments = (ins NN_Reduction:$kind, AnyTypeOf<[I32, I64, F32]>:$value);
  let results = (outs AnyTypeOf<[I32, I64, F32]>:$result);
  let assemblyFormat = "$kind $value attr-dict `:` type($result)";
}
