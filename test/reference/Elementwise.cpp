/// \file
/// The elementwise ops, as a table of scalar functions for each kind of
/// element.

#include "test/reference/Families.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::reference {
namespace {

/// A unary op ignores its second argument.
template <typename T>
using Rule = T (*)(T, T);

/// Python's divmod.
template <typename T>
struct Division {
  T Quotient, Remainder;
};

} // namespace

/// Division by zero, where Python raises, follows NumPy.
static Division<double> divide(double A, double B) {
  double Remainder = std::fmod(A, B);
  if (B == 0)
    return {A / B, Remainder};
  double Quotient = std::round((A - Remainder) / B);
  if (Remainder != 0 && (Remainder < 0) != (B < 0))
    return {Quotient - 1, Remainder + B};
  return {Quotient, Remainder};
}

static int64_t negate(uint64_t A) { return static_cast<int64_t>(0 - A); }

static Division<int64_t> divide(int64_t A, int64_t B) {
  if (B == 0)
    return {0, 0};
  if (B == -1)
    return {negate(A), 0};
  if (A % B != 0 && (A < 0) != (B < 0))
    return {A / B - 1, A % B + B};
  return {A / B, A % B};
}

template <typename T>
static T sign(T A) {
  if (A > 0)
    return 1;
  return A < 0 ? -1 : A;
}

// The rule of the op NAME, as an expression of its operands A and B.
#define RULE(NAME, EXPRESSION)                                                 \
  Case([](NAME) {                                                              \
    return [](Number A, Number B) -> Number { return EXPRESSION; };            \
  })

static Rule<double> getFloatRule(Operation *Op) {
  using Number = double;
  return TypeSwitch<Operation *, Rule<Number>>(Op)
      .RULE(NegOp, -A)
      .RULE(AbsOp, std::abs(A))
      .RULE(SignOp, sign(A))
      .RULE(FloorOp, std::floor(A))
      .RULE(SqrtOp, std::sqrt(A))
      .RULE(ExpOp, std::exp(A))
      .RULE(Expm1Op, std::expm1(A))
      .RULE(LogOp, std::log(A))
      .RULE(Log1pOp, std::log1p(A))
      .RULE(SinOp, std::sin(A))
      .RULE(CosOp, std::cos(A))
      .RULE(TanhOp, std::tanh(A))
      .RULE(ErfOp, std::erf(A))
      .RULE(SigmoidOp, 1 / (1 + std::exp(-A)))
      .RULE(ReluOp, maximum(A, 0))
      .RULE(AddOp, A + B)
      .RULE(SubOp, A - B)
      .RULE(MulOp, A * B)
      .RULE(DivOp, A / B)
      .RULE(FloorDivOp, divide(A, B).Quotient)
      .RULE(ModOp, divide(A, B).Remainder)
      .RULE(PowOp, std::pow(A, B))
      .RULE(MaximumOp, maximum(A, B))
      .RULE(MinimumOp, minimum(A, B))
      .Default([](Operation *) { return nullptr; });
}

/// Wraps at 64 bits; a narrower type wraps again when it is stored.
static Rule<int64_t> getIntegerRule(Operation *Op) {
  using Number = int64_t;
  return TypeSwitch<Operation *, Rule<Number>>(Op)
      .RULE(NegOp, negate(A))
      .RULE(AbsOp, A < 0 ? negate(A) : A)
      .RULE(SignOp, sign(A))
      .RULE(NotOp, 1 - A)
      .RULE(AddOp, wrappingAdd(A, B))
      .RULE(SubOp, wrappingAdd(A, negate(B)))
      .RULE(MulOp, static_cast<uint64_t>(A) * static_cast<uint64_t>(B))
      .RULE(AndOp, A & B)
      .RULE(OrOp, A | B)
      .RULE(FloorDivOp, divide(A, B).Quotient)
      .RULE(ModOp, divide(A, B).Remainder)
      .RULE(MaximumOp, std::max(A, B))
      .RULE(MinimumOp, std::min(A, B))
      .Default([](Operation *) { return nullptr; });
}

#undef RULE

template <typename T>
static bool holds(Predicate Kind, T A, T B) {
  switch (Kind) {
  case Predicate::Eq:
    return A == B;
  case Predicate::Ne:
    return A != B;
  case Predicate::Lt:
    return A < B;
  case Predicate::Le:
    return A <= B;
  case Predicate::Gt:
    return A > B;
  case Predicate::Ge:
    return A >= B;
  }
  llvm_unreachable("unknown predicate");
}

static int64_t saturate(double Value, Type To) {
  unsigned Bits = To.getIntOrFloatBitWidth();
  int64_t Least = To.isUnsignedInteger() ? 0 : llvm::minIntN(Bits);
  int64_t Most = To.isUnsignedInteger() ? 255 : llvm::maxIntN(Bits);
  if (std::isnan(Value))
    return 0;
  if (Value <= static_cast<double>(Least))
    return Least;
  if (Value >= static_cast<double>(Most))
    return Most;
  return static_cast<int64_t>(Value);
}

static Scalar convert(Scalar Value, Type From, Type To) {
  bool FromFloat = isa<FloatType>(From);
  double Real = FromFloat ? Value.Real : static_cast<double>(Value.Integer);
  if (isa<FloatType>(To))
    return {.Real = Real};
  if (To.isInteger(1))
    return {.Integer = Real != 0};
  return {.Integer = FromFloat ? saturate(Real, To) : Value.Integer};
}

static Tensors tabulate(Operation *Op, function_ref<Scalar(int64_t)> Compute) {
  Tensor Result(Op->getResult(0).getType());
  for (int64_t I : llvm::seq(Result.size()))
    Result[I] = Compute(I);
  return {Result};
}

Tensors evaluateElementwise(Operation *Op, ArrayRef<Tensor> In) {
  // Without autodiff, nothing uses what a derivative's rule computes.
  if (isa<IncomingOp, CustomGradientOp>(Op))
    return {In.front()};
  if (!Op->hasTrait<OpTrait::Elementwise>())
    return {};
  const Tensor &A = In.front(), &B = In.back();
  if (isa<DetachOp, BarrierOp, CopyOp>(Op))
    return {A};
  if (isa<SelectOp>(Op))
    return tabulate(
        Op, [&](int64_t I) { return A[I].Integer ? In[1][I] : In[2][I]; });
  if (auto Cast = dyn_cast<CastOp>(Op))
    return tabulate(Op, [&](int64_t I) {
      return convert(A[I], A.element(), elementOf(Cast));
    });
  if (isa<OrdinalOp>(Op))
    return tabulate(Op, [&](int64_t I) {
      auto X = static_cast<float>(A[I].Real);
      int64_t Size = std::bit_cast<int32_t>(std::abs(X));
      return Scalar{.Integer = std::isnan(X) ? INT32_MAX
                               : X < 0       ? -Size
                                             : Size};
    });
  if (auto Compare = dyn_cast<CompareOp>(Op))
    return tabulate(Op, [&, Kind = Compare.getPredicate()](int64_t I) {
      return Scalar{.Integer = A.isFloat()
                                   ? holds(Kind, A[I].Real, B[I].Real)
                                   : holds(Kind, A[I].Integer, B[I].Integer)};
    });
  if (Rule<double> Apply = getFloatRule(Op); Apply && A.isFloat())
    return tabulate(Op, [&](int64_t I) {
      return Scalar{.Real = Apply(A[I].Real, B[I].Real)};
    });
  if (Rule<int64_t> Apply = getIntegerRule(Op); Apply && !A.isFloat())
    return tabulate(Op, [&](int64_t I) {
      return Scalar{.Integer = Apply(A[I].Integer, B[I].Integer)};
    });
  return {};
}

} // namespace ingot::reference
