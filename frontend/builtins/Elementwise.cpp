/// \file
/// Elementwise functions. Given numbers alone, they act at compile time.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Operators.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

template <typename OpT, double (*OnNumber)(double)>
static Object applyReal(BuiltinCall &C) {
  if (C[0].Value.isNumber())
    return requireDefined(OnNumber(C[0].Value.real()), C.Where);
  return C.B.make<OpT>(toFloats(C.E, C[0]));
}

static double sigmoidOf(double X) { return 1 / (1 + std::exp(-X)); }
static double reluOf(double X) { return std::max(X, 0.0); }

static Object absolute(BuiltinCall &C) {
  if (C[0].Value.isNumber())
    return applyUnary(C.E,
                      C[0].Value.real() < 0 ? ast::Operator::Negate
                                            : ast::Operator::Plus,
                      C[0]);
  return C.B.make<AbsOp>(promote(C.E, C[0], AtLeast::Integer).front());
}

static Object sign(BuiltinCall &C) {
  if (!C[0].Value.isNumber())
    return C.B.make<SignOp>(promote(C.E, C[0], AtLeast::Integer).front());
  double Number = C[0].Value.real();
  double Sign = Number == 0 ? 0 : std::copysign(1.0, Number);
  return C[0].Value.is<double>() ? Object(Sign)
                                 : Object(static_cast<int64_t>(Sign));
}

template <typename OpT, ast::Operator Beats>
static Object extremum(BuiltinCall &C) {
  if (C[0].Value.isNumber() && C[1].Value.isNumber())
    return std::get<bool>(applyBinary(C.E, Beats, C[1], C[0], C.Where))
               ? C[1].Value
               : C[0].Value;
  SmallVector<Value> Sides = promote(C.E, C.Arguments, AtLeast::Integer);
  checkBroadcast(C.Arguments, Sides, C.Where);
  return C.B.binary<OpT>(Sides[0], Sides[1]);
}

static Object where(BuiltinCall &C) {
  if (C[0].Value.is<bool>() && C[1].Value.isNumber() && C[2].Value.isNumber())
    return C[C[0].asBool() ? 1 : 2].Value;
  Value Condition = toBooleans(C.E, C[0]);
  SmallVector<Value> Sides = promote(C.E, {C[1], C[2]}, AtLeast::Boolean);
  checkBroadcast(C.Arguments, {Condition, Sides[0], Sides[1]}, C.Where);
  return C.B.select(Condition, Sides[0], Sides[1]);
}

static Object castTo(BuiltinCall &C) {
  return toTensor(C.E, C[0], C[1].asType());
}

static Object detach(BuiltinCall &C) {
  return C.B.make<DetachOp>(toTensor(C.E, C[0]));
}

static Object barrier(BuiltinCall &C) {
  if (!C[0].Value.tensor())
    C[0].failExpected("a tensor");
  Object Stored = C.B.make<BarrierOp>(C[0].Value.tensor());
  Stored.From = C[0].Value.From;
  return Stored;
}

std::vector<Builtin> getElementwiseBuiltins() {
  return {
      /// (x): `e ** x`, as a float.
      {"exp", {"x"}, 1, applyReal<ExpOp, std::exp>},
      /// (x): `exp(x) - 1`, accurate near 0.
      {"expm1", {"x"}, 1, applyReal<Expm1Op, std::expm1>},
      /// (x): The natural logarithm.
      {"log", {"x"}, 1, applyReal<LogOp, std::log>},
      /// (x): `log(1 + x)`, accurate near 0.
      {"log1p", {"x"}, 1, applyReal<Log1pOp, std::log1p>},
      /// (x): The square root.
      {"sqrt", {"x"}, 1, applyReal<SqrtOp, std::sqrt>},
      /// (x): The sine of radians.
      {"sin", {"x"}, 1, applyReal<SinOp, std::sin>},
      /// (x): The cosine of radians.
      {"cos", {"x"}, 1, applyReal<CosOp, std::cos>},
      /// (x): The hyperbolic tangent.
      {"tanh", {"x"}, 1, applyReal<TanhOp, std::tanh>},
      /// (x): The error function.
      {"erf", {"x"}, 1, applyReal<ErfOp, std::erf>},
      /// (x): Rounds down, and gives a float.
      {"floor", {"x"}, 1, applyReal<FloorOp, std::floor>},
      /// (x): `1 / (1 + exp(-x))`.
      {"sigmoid", {"x"}, 1, applyReal<SigmoidOp, sigmoidOf>},
      /// (x): `maximum(x, 0)`, as a float.
      {"relu", {"x"}, 1, applyReal<ReluOp, reluOf>},
      /// (x): The magnitude.
      {"abs", {"x"}, 1, absolute},
      /// (x): -1, 0 or 1.
      {"sign", {"x"}, 1, sign},
      /// (x, y): The greater of each pair.
      {"maximum", {"x", "y"}, 2, extremum<MaximumOp, ast::Operator::Greater>},
      /// (x, y): The lesser of each pair.
      {"minimum", {"x", "y"}, 2, extremum<MinimumOp, ast::Operator::Less>},
      /// (condition, x, y): `x` where the condition holds, and `y` elsewhere.
      {"where", {"condition", "x", "y"}, 3, where},
      /// (x, dtype): A tensor of that type, even from a number.
      {"cast", {"x", "dtype"}, 2, castTo},
      /// (x): The same values as a tensor through which no gradient flows.
      {"detach", {"x"}, 1, detach},
      /// (x): `x`, which is stored, as its gradient is: nothing is fused across
      /// it.
      {"barrier", {"x"}, 1, barrier, {}, /*IsHint=*/true},
  };
}

} // namespace ingot::frontend
