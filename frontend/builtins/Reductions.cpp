/// \file
/// Sums, means and extremes, with NumPy's signatures.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Operators.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// Ascending. `none` stands for all.
static Shape getAxes(const Argument &Given, ArrayRef<int64_t> Sizes) {
  if (Given.isNone())
    return llvm::to_vector<4>(llvm::seq<int64_t>(std::ssize(Sizes)));
  Shape Axes;
  for (int64_t Written : Given.asIntegers()) {
    int64_t Axis = Given.with(Written).asAxis(Sizes);
    if (llvm::is_contained(Axes, Axis))
      fail(Given.Where, "axis {0} is named twice", Axis);
    Axes.push_back(Axis);
  }
  llvm::sort(Axes);
  return Axes;
}

/// Reduces \p Input as the call's `axis` and `keepdims` say.
static Expr reduce(BuiltinCall &C, Reduction Kind, Value Input) {
  Shape Axes = getAxes(C[1], shapeOf(Input));
  Expr Reduced = C.B.reduce(Kind, Input, Axes);
  return C[2].asBool() ? C.B.unsqueeze(Reduced, Axes) : Reduced;
}

/// The numbers of `max(2, 3)` or `sum([2, 3])`, which give a number as they do
/// in Python. Empty for any other call.
static std::vector<Object> getPlainNumbers(BuiltinCall &C, bool AllowPair) {
  if (AllowPair && C[0].Value.isNumber() && C[1].Value.isNumber()) {
    if (!C[2].Value.is<bool>() || C[2].asBool())
      fail(C[2].Where, "'{0}' takes two numbers, or a list of any length",
           C.Name);
    return {C[0].Value, C[1].Value};
  }
  if (!C[0].Value.list() || !C[1].isNone() || C[2].asBool())
    return {};
  C.E.spend(std::ssize(C[0].asList()), C.Where);
  return llvm::all_of(C[0].asList(), std::mem_fn(&Object::isNumber))
             ? C[0].asList().vec()
             : std::vector<Object>();
}

static Object sum(BuiltinCall &C) {
  if (std::vector<Object> Numbers = getPlainNumbers(C, /*AllowPair=*/false);
      !Numbers.empty()) {
    Object Total = int64_t{0};
    for (const Object &Number : Numbers)
      Total = applyBinary(C.E, ast::Operator::Add, C[0].with(Total),
                          C[0].with(Number), C.Where);
    return Total;
  }
  Value Input = toTensor(C.E, C[0]);
  return reduce(C, Reduction::Sum,
                elementOf(Input).isInteger()
                    ? C.B.convert(Input, C.B.getI64Type())
                    : Input);
}

/// The sum stays in f32, where 16 bits would overflow.
static Object mean(BuiltinCall &C) {
  Value Input = toFloats(C.E, C[0]);
  Expr Total = reduce(C, Reduction::Sum, C.B.toF32(Input));
  int64_t Count = countOf(Input) / countOf(Total);
  return C.B.convert(Total / static_cast<double>(Count), elementOf(Input));
}

template <Reduction Kind>
static Object extreme(BuiltinCall &C) {
  if (std::vector<Object> Numbers = getPlainNumbers(C, /*AllowPair=*/true);
      !Numbers.empty())
    return Kind == Reduction::Max
               ? std::ranges::max(Numbers, {}, &Object::real)
               : std::ranges::min(Numbers, {}, &Object::real);
  if (C[1].Value.tensor())
    fail(C[1].Where,
         "the second argument of '{0}' is an axis; '{0}imum' compares two "
         "tensors",
         C.Name);
  Value Input = toTensor(C.E, C[0]);
  return C.B.convert(reduce(C, Kind, toOrdered(C.B, Input)), elementOf(Input));
}

static Object argmax(BuiltinCall &C) {
  Value Input = toOrdered(C.B, requireAxis(toTensor(C.E, C[0]), C[0]));
  int64_t Axis = C[1].asAxis(shapeOf(Input));
  Expr Places =
      C.B.make<ArgmaxOp>(moveAxis(C.B, Input, Axis, rankOf(Input) - 1));
  return C[2].asBool() ? C.B.unsqueeze(Places, Axis) : Places;
}

static Object cumsum(BuiltinCall &C) {
  Value Input = requireAxis(toTensor(C.E, C[0]), C[0]);
  Type Element = elementOf(Input);
  Value Sums = C.B.make<CumsumOp>(C.B.convert(Input, getSumType(Element)),
                                  C[1].asAxis(shapeOf(Input)));
  return Element.isInteger() ? Sums : C.B.convert(Sums, Element);
}

std::vector<Builtin> getReductionBuiltins() {
  return {
      /// (x, axis = none, keepdims = false): `axis` is one axis, a list, or
      /// `none` for all. Integers sum in `i64`. `sum([2, 3])` is a compile-time
      /// number.
      {"sum", {"x", "axis", "keepdims"}, 1, sum, {{"keepdims", false}}},
      /// (x, axis = none, keepdims = false): The sum over its count, as a
      /// float.
      {"mean", {"x", "axis", "keepdims"}, 1, mean, {{"keepdims", false}}},
      /// (x, axis = none, keepdims = false): The greatest element. `max(2, 3)`
      /// is a compile-time number, as in Python.
      {"max",
       {"x", "axis", "keepdims"},
       1,
       extreme<Reduction::Max>,
       {{"keepdims", false}}},
      /// (x, axis = none, keepdims = false): The same for the least.
      {"min",
       {"x", "axis", "keepdims"},
       1,
       extreme<Reduction::Min>,
       {{"keepdims", false}}},
      /// (x, axis = -1): The sums so far. Integers sum in `i64`.
      {"cumsum", {"x", "axis"}, 1, cumsum, {{"axis", -1}}},
      /// (x, axis = -1, keepdims = false): The first greatest place, as `i64`.
      {"argmax",
       {"x", "axis", "keepdims"},
       1,
       argmax,
       {{"axis", -1}, {"keepdims", false}}},
  };
}

} // namespace ingot::frontend
