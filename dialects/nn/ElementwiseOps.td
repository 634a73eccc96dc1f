// Ops whose every element depends on the same element of each operand.

include "dialects/nn/Base.td"

class NN_ElementwiseOp<string mnemonic, string text, int cost, list<Trait> traits>
    : NN_TensorOp<mnemonic, text,
                  traits # [NN_Inlinable, SameOperandsAndResultShape, Elementwise]> {
  let extraClassDeclaration = NN_InlineAs<1, cost>.text;
}

class NN_UnaryOp<string mnemonic, string text, Type type, int cost = 1,
                 list<Trait> traits = []>
    : NN_ElementwiseOp<mnemonic, text, cost, traits # [SameOperandsAndResultType]> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

class NN_BinaryOp<string mnemonic, string text, Type type, int cost = 1>
    : NN_ElementwiseOp<mnemonic, text, cost, [SameOperandsAndResultType]> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def NN_NegOp : NN_UnaryOp<"neg", "-x", NN_Numbers>;
def NN_AbsOp : NN_UnaryOp<"abs", "|x|", NN_Numbers>;
def NN_SignOp : NN_UnaryOp<"sign", "-1, 0 or 1; NaN for NaN", NN_Numbers, 3>;
def NN_FloorOp : NN_UnaryOp<"floor", "Rounds down", NN_Floats>;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "Square root", NN_Floats, 8>;
def NN_ExpOp : NN_UnaryOp<"exp", "e ** x", NN_Floats, 16>;
def NN_Expm1Op : NN_UnaryOp<"expm1", "e ** x - 1, accurate near 0", NN_Floats, 40>;
def NN_LogOp : NN_UnaryOp<"log", "Natural logarithm", NN_Floats, 20>;
def NN_Log1pOp : NN_UnaryOp<"log1p", "log(1 + x), accurate near 0", NN_Floats, 28>;
def NN_SinOp : NN_UnaryOp<"sin", "Sine", NN_Floats, 100>;
def NN_CosOp : NN_UnaryOp<"cos", "Cosine", NN_Floats, 100>;
def NN_TanhOp : NN_UnaryOp<"tanh", "Hyperbolic tangent", NN_Floats, 16>;
def NN_ErfOp : NN_UnaryOp<"erf", "Error function", NN_Floats, 24>;
def NN_SigmoidOp : NN_UnaryOp<"sigmoid", "1 / (1 + e ** -x)", NN_Floats, 20>;
def NN_ReluOp : NN_UnaryOp<"relu", "max(x, 0), whose slope at 0 is 0", NN_Floats>;
def NN_NotOp : NN_UnaryOp<"not", "Logical not", NN_Bools>;
def NN_DetachOp : NN_UnaryOp<"detach", "x, with no gradient", NN_Tensor, 0, [NN_Rearranges]>;
def NN_BarrierOp : NN_UnaryOp<"barrier", "x, stored; nothing fuses across it", NN_Tensor, 0,
                              [NN_Rearranges]>;
def NN_CopyOp : NN_UnaryOp<"copy", "x, in storage of its own", NN_Tensor, 0>;

let hasFolder = 1 in {
def NN_AddOp : NN_BinaryOp<"add", "a + b; integers wrap", NN_Numbers>;
def NN_SubOp : NN_BinaryOp<"sub", "a - b", NN_Numbers>;
def NN_MulOp : NN_BinaryOp<"mul", "a * b", NN_Numbers>;
def NN_DivOp : NN_BinaryOp<"div", "a / b", NN_Floats, 4>;
def NN_AndOp : NN_BinaryOp<"and", "Logical and", NN_Bools>;
}
def NN_OrOp : NN_BinaryOp<"or", "Logical or", NN_Bools>;
def NN_FloorDivOp : NN_BinaryOp<"floor_div",
    "Python's a // b; an integer divided by 0 gives 0", NN_Numbers, 100>;
def NN_ModOp : NN_BinaryOp<"mod",
    "Python's a % b; an integer modulo 0 gives 0", NN_Numbers, 100>;
def NN_PowOp : NN_BinaryOp<"pow", "a ** b", NN_Floats, 100>;
def NN_MaximumOp : NN_BinaryOp<"maximum", "The greater; NaN if either is", NN_Numbers, 2>;
def NN_MinimumOp : NN_BinaryOp<"minimum", "The lesser; NaN if either is", NN_Numbers, 2>;

def NN_CompareOp : NN_ElementwiseOp<"compare", "Compares; with a NaN only `ne` holds", 1, [
    SameTypeOperands,
    TypesMatchWith<"the result holds booleans", "lhs", "result",
                   "::ingot::nn::getBoolsLike($_self)">]> {
  let arguments = (ins NN_Predicate:$predicate, NN_Tensor:$lhs, NN_Tensor:$rhs);
  let results = (outs NN_Bools:$result);
  let assemblyFormat = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def NN_SelectOp : NN_ElementwiseOp<"select", "Chooses between two elements", 1, [
    AllTypesMatch<["onTrue", "onFalse", "result"]>,
    TypesMatchWith<"the condition holds booleans", "result", "condition",
                   "::ingot::nn::getBoolsLike($_self)">]> {
  let arguments = (ins NN_Bools:$condition, NN_Tensor:$onTrue, NN_Tensor:$onFalse);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
  let hasFolder = 1;
}

def NN_CastOp : NN_ElementwiseOp<"cast", "Converts to another element type", 1, []> {
  let description = [{
    Floats round to nearest even. A float becomes an integer by truncation and
    saturates, with 0 for NaN. Integers wrap. Anything but 0 is true.
  }];
  let arguments = (ins NN_Tensor:$input);
  let results = (outs NN_Tensor:$result);
  let hasFolder = 1;
}

def NN_OrdinalOp : NN_ElementwiseOp<"ordinal", "An integer that orders as the float does", 6, []> {
  let description = [{
    It is the bits of the magnitude in f32, with the float's sign. For a NaN it is the
    greatest `i32`.
  }];
  let arguments = (ins NN_Floats:$input);
  let results = (outs NN_TensorOf<[I32]>:$result);
}
