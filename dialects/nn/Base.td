// The nn dialect, its enums, types and interfaces.

#ifndef INGOT_DIALECTS_NN_BASE_TD
#define INGOT_DIALECTS_NN_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::ingot::nn";
  let summary = "Training programs over immutable tensors";
  let description = [{
    Tensors have static shapes and at least one element. Casts and broadcasts
    are explicit. An entry maps the old values of the module's globals to new
    ones. The one kind of control flow is a loop of a fixed length. The dialect
    leaves out layers, which are library code: an op is a composite only if it
    needs a derivative, precision rule or kernel of its own.
  }];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultTypePrinterParser = 1;
}

def NN_Token : TypeDef<NN_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "a collective in flight";
}

class NN_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
        I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::ingot::nn";
}

def NN_Role : NN_Enum<"Role", "what a global holds",
    ["Parameter", "Frozen", "State", "Optimizer", "Option", "Input", "Control",
     "Report", "Scratch", "Average", "Output", "Served"]>;
def NN_EntryKind : NN_Enum<"EntryKind", "when an entry runs",
    ["Initialize", "Prepare", "Train", "Evaluate", "Predict", "Shorter", "Serve"]>;
def NN_Predicate : NN_Enum<"Predicate", "a comparison",
    ["Eq", "Ne", "Lt", "Le", "Gt", "Ge"]>;
def NN_Reduction : NN_Enum<"Reduction", "a way to combine elements",
    ["Sum", "Max", "Min", "ExpSum"]>;
def NN_Distribution : NN_Enum<"Distribution", "a random distribution",
    ["Uniform", "Normal"]>;
def NN_Skeleton : NN_Enum<"Skeleton", "the loop structure of a fusion",
    ["Map", "Row", "Column", "Scatter", "Matmul", "Attention", "Library"]>;
def NN_Activation : NN_Enum<"Activation", "an activation that libraries offer",
    ["None", "Relu", "Gelu", "GeluGrad"]>;
def NN_Summed : NN_Enum<"Summed", "the operand of a matmul that a library also sums",
    ["None", "Lhs", "Rhs"]>;
def NN_ConvPart : NN_Enum<"ConvPart", "what is computed of a convolution",
    ["Forward", "Data", "Filter"]>;
def NN_Precision : NN_Enum<"Precision", "what matmuls multiply",
    ["F32", "TF32", "BF16", "F16"]>;
def NN_PrecisionClass : NN_Enum<"PrecisionClass", "how mixed precision treats an op",
    ["Arithmetic", "Layout", "Sum", "Rectifier", "Statistic", "Matmul", "Attention"]>;
def NN_Recompute : NN_Enum<"Recompute", "what the backward pass computes again",
    ["Auto", "None", "Cheap", "Full"]>;
def NN_Sharding : NN_Enum<"Sharding", "what is divided among the replicas",
    ["Auto", "None", "Optimizer", "Full"]>;
def NN_Offload : NN_Enum<"Offload", "what lives in the host's memory",
    ["Auto", "None", "Optimizer", "Parameters"]>;
def NN_Merge : NN_Enum<"Merge", "how the parts of a batch give one value",
    ["Sum", "Same", "Fault"]>;
def NN_Collective : I32EnumAttr<"Collective", "an exchange that runs beside the kernels", [
    I32EnumAttrCase<"AllReduce", 0, "all_reduce">,
    I32EnumAttrCase<"ReduceScatter", 1, "reduce_scatter">,
    I32EnumAttrCase<"AllGather", 2, "all_gather">,
    I32EnumAttrCase<"ToCard", 3, "to_card">,
    I32EnumAttrCase<"ToHost", 4, "to_host">]> {
  let cppNamespace = "::ingot::nn";
}

def NN_NotEmpty : CPred<
    "!::llvm::is_contained(::llvm::cast<::mlir::ShapedType>($_self).getShape(), 0)">;
class NN_TensorOf<list<Type> elements>
    : RankedTensorOf<elements, [HasStaticShapePred, NN_NotEmpty],
                     "non-empty tensor of static shape">;

def NN_Tensor : NN_TensorOf<[I1, UI8, I32, I64, F16, BF16, F32]>;
def NN_Numbers : NN_TensorOf<[UI8, I32, I64, F16, BF16, F32]>;
def NN_Floats : NN_TensorOf<[F16, BF16, F32]>;
def NN_Indices : NN_TensorOf<[I32, I64]>;
def NN_Bools : NN_TensorOf<[I1]>;

def NN_Inlinable : OpInterface<"Inlinable"> {
  let cppNamespace = "::ingot::nn";
  let description = [{
    Any one element of the result can be computed alone, so the op can be
    inlined into its consumers.
  }];
  let methods = [
    InterfaceMethod<[{
      R if flat element I of the result reads just flat element I / R of the
      operand, or 0 if it reads in any other pattern.
    }], "int64_t", "getRepeat", (ins "unsigned":$Operand)>,
    InterfaceMethod<[{
      Roughly the arithmetic instructions for one element. An op that only
      rearranges or makes up elements costs 0.
    }], "unsigned", "getCost">
  ];
}

def NN_Anchor : OpInterface<"Anchor"> {
  let cppNamespace = "::ingot::nn";
  let description = "The op decides the loops of the fusion that holds it.";
  let methods = [
    InterfaceMethod<"", "::ingot::nn::Skeleton", "getSkeleton">
  ];
}

def NN_Factored : OpInterface<"Factored"> {
  let cppNamespace = "::ingot::nn";
  let description = [{
    The op says what it does to each axis. Elementwise ops and reshapes need not,
    since they keep each element in its place. In any other op without this
    interface, every element is taken to depend on all.
  }];
  let methods = [
    InterfaceMethod<"", "::ingot::nn::AxisRule", "getAxisRule">
  ];
}
defvar NN_HasAxisRule = DeclareOpInterfaceMethods<NN_Factored>;

// Each element of the result is a copy of one of the first operand.
def NN_Rearranges : NativeOpTrait<"Rearranges"> {
  let cppNamespace = "::ingot::nn";
}

def NN_Differentiable : OpInterface<"Differentiable"> {
  let cppNamespace = "::ingot::nn";
  let description = "The op has a reverse-mode rule, attached by autodiff.";
  let methods = [
    InterfaceMethod<[{
      Given the gradient of each result, builds one for each operand. A null or
      missing value means zero.
    }], "::llvm::SmallVector<::mlir::Value>", "pullBack",
    (ins "::ingot::nn::Builder &":$B, "::llvm::ArrayRef<::mlir::Value>":$Gradients)>
  ];
}

def NN_Decomposable : OpInterface<"Decomposable"> {
  let cppNamespace = "::ingot::nn";
  let description = "The op can be decomposed into simpler ones.";
  let methods = [
    InterfaceMethod<"Builds the replacement of each result.",
      "::llvm::SmallVector<::mlir::Value>", "decompose",
      (ins "::ingot::nn::Builder &":$B)>
  ];
}

def NN_Classified : OpInterface<"Classified"> {
  let cppNamespace = "::ingot::nn";
  let description = "The op has a precision class, attached by mixed precision.";
  let methods = [
    InterfaceMethod<"", "::ingot::nn::PrecisionClass", "getPrecisionClass">,
    InterfaceMethod<"Sets what its matmuls multiply, if it has any.",
      "void", "multiplyIn", (ins "::ingot::nn::Precision":$Format)>
  ];
}

def NN_MatmulPrecision : DefaultValuedAttr<NN_Precision, "::ingot::nn::Precision::F32">;
defvar NN_MatmulFormat = [{
  operands (`in` $precision^)? attr-dict `:` functional-type(operands, results)
}];

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, traits>;

// A pure op on tensors.
class NN_TensorOp<string mnemonic, string text, list<Trait> traits = []>
    : NN_Op<mnemonic, traits # [Pure]> {
  let summary = text;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

// The Inlinable methods of an op with one repeat for all operands.
class NN_InlineAs<int repeat, int cost> {
  code text = "int64_t getRepeat(unsigned) { return " # repeat # "; }\n"
            # "unsigned getCost() { return " # cost # "; }\n";
}

#endif // INGOT_DIALECTS_NN_BASE_TD
