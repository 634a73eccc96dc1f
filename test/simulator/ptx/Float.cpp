/// \file
/// Float arithmetic. An .approx instruction gives the host's result, which is
/// within the error that PTX allows but need not be a chip's bits.

#include "test/simulator/ptx/Numbers.h"

namespace ingot::ptx {
namespace {

template <typename T>
T add(T A, T B) {
  return A + B;
}
template <typename T>
T subtract(T A, T B) {
  return A - B;
}
template <typename T>
T multiply(T A, T B) {
  return A * B;
}
template <typename T>
T divide(T A, T B) {
  return A / B;
}
template <typename T>
T fused(T A, T B, T C) {
  return std::fma(A, B, C);
}
template <typename T>
T reciprocal(T A) {
  return 1 / A;
}
template <typename T>
T root(T A) {
  return std::sqrt(A);
}
template <typename T>
T reciprocalRoot(T A) {
  return 1 / std::sqrt(double(A));
}
template <typename T>
T negate(T A) {
  return -A;
}
template <typename T>
T magnitude(T A) {
  return std::abs(A);
}
template <typename T>
T copySign(T Sign, T A) {
  return std::copysign(A, Sign);
}
template <typename T>
T powerOfTwo(T A) {
  return std::exp2(A);
}
/// Keeps just the 11 bits that PTX promises, since its error is the one that
/// can reach a 16-bit result.
template <typename T>
T tangent(T A) {
  int Exponent = 0;
  T Fraction = std::frexp(std::tanh(A), &Exponent);
  return std::ldexp(std::round(Fraction * 2048), Exponent - 11);
}
float logarithm(float A) { return std::log2(A); }
float sine(float A) { return std::sin(A); }
float cosine(float A) { return std::cos(A); }

/// The reciprocal of a huge divisor is flushed to zero.
float divideRoughly(float A, float B) {
  return std::abs(B) > 0x1p126F ? A * std::copysign(0.0F, B) : A / B;
}

/// Minus zero counts as less than zero.
template <typename T, bool Greatest, bool KeepsNan>
T extreme(T A, T B) {
  if (std::isnan(A) || std::isnan(B))
    return std::isnan(A) == KeepsNan ? A : B;
  bool Less = A == B ? std::signbit(A) : A < B;
  return Less == Greatest ? B : A;
}

/// For 16-bit floats. An inexact sum is made odd, so that rounding it again
/// gives what rounding the exact sum would.
double fusedToOdd(double A, double B, double C) {
  double Product = A * B, Sum = Product + C, Part = Sum - Product;
  double Error = (Product - (Sum - Part)) + (C - Part);
  if (!std::isfinite(Sum) || Error == 0 || (toBits(Sum) & 1))
    return Sum;
  return std::nextafter(Sum, Error > 0 ? INFINITY : -INFINITY);
}

template <typename... Sources>
uint16_t callOnShorts(double (*Function)(Sources...), const Instruction *I,
                      const uint64_t *R, unsigned Shift) {
  ShortFormat Format{I->Variant};
  double Value = [&]<size_t... N>(std::index_sequence<N...>) {
    return Function(Format.widen(R[I->Op[N + 1]] >> Shift, I->Flush)...);
  }(std::index_sequence_for<Sources...>());
  return Format.narrow(saturateIf(I->Saturate, Value), Rounding::Nearest,
                       I->Flush);
}

template <auto Function, bool Packed>
const Instruction *applyShort(const Instruction *I, uint64_t *R, Thread &) {
  uint32_t High = Packed ? callOnShorts(Function, I, R, 16) : 0;
  R[I->Op[0]] = High << 16 | callOnShorts(Function, I, R, 0);
  return I + 1;
}

/// Chooses the handler for one operation's type, and binds the operands.
class Chooser {
public:
  explicit Chooser(Statement &S) : S(S), Ty(S.takeType()) {
    S.Result.Flush = S.take("ftz");
  }

  template <auto OnSingle>
  Handler single() {
    S.require(Ty == F32);
    bind(OnSingle);
    return floatHandler<OnSingle>(S.Result);
  }

  template <auto OnSingle, auto OnDouble>
  Handler singleOrDouble() {
    if (Ty != F64)
      return single<OnSingle>();
    bind(OnDouble);
    return floatHandler<OnDouble>(S.Result);
  }

  template <auto OnSingle, auto OnDouble, auto OnShort = OnDouble>
  Handler any() {
    if (Ty == F32 || Ty == F64)
      return singleOrDouble<OnSingle, OnDouble>();
    S.require(Ty.isFloat() && S.Result.Round == Rounding::Nearest);
    bind(OnShort);
    S.Result.Variant = ShortFormat::of(Ty).FractionBits;
    return Ty.Packed ? applyShort<OnShort, true> : applyShort<OnShort, false>;
  }

private:
  template <typename Result, typename... Sources>
  void bind(Result (*)(Sources...)) {
    S.bind(Ty, {(void(Sources()), Ty)...});
  }

  Statement &S;
  Type Ty;
};

void requireRounding(Statement &S) {
  if (!takeRounding(S))
    S.fail("expected a rounding modifier");
}

Handler decodeArithmetic(Statement &S, Chooser C) {
  S.Result.Saturate = S.take("sat");
  if (S.is("fma") || S.is("mad")) {
    requireRounding(S);
    return C.any<fused<float>, fused<double>, fusedToOdd>();
  }
  takeRounding(S);
  return S.is("add")   ? C.any<add<float>, add<double>>()
         : S.is("sub") ? C.any<subtract<float>, subtract<double>>()
                       : C.any<multiply<float>, multiply<double>>();
}

Handler decodeQuotientOrRoot(Statement &S, Chooser C) {
  bool Rough = S.take("approx");
  if (!Rough && !(S.is("div") && S.take("full")))
    requireRounding(S);
  if (S.is("rcp"))
    return C.singleOrDouble<reciprocal<float>, reciprocal<double>>();
  if (S.is("sqrt"))
    return C.singleOrDouble<root<float>, root<double>>();
  return Rough ? C.single<divideRoughly>()
               : C.singleOrDouble<divide<float>, divide<double>>();
}

Handler decodeApproximation(Statement &S, Chooser C) {
  S.requireOneOf({"approx"});
  if (S.is("rsqrt"))
    return C.singleOrDouble<reciprocalRoot<float>, reciprocalRoot<double>>();
  return S.is("ex2")    ? C.any<powerOfTwo<float>, powerOfTwo<double>>()
         : S.is("tanh") ? C.any<tangent<float>, tangent<double>>()
         : S.is("lg2")  ? C.single<logarithm>()
         : S.is("sin")  ? C.single<sine>()
                        : C.single<cosine>();
}

template <bool Greatest>
Handler decodeExtreme(Statement &S, Chooser C) {
  if (S.take("NaN"))
    return C
        .any<extreme<float, Greatest, true>, extreme<double, Greatest, true>>();
  return C
      .any<extreme<float, Greatest, false>, extreme<double, Greatest, false>>();
}

} // namespace

Handler decodeFloat(Statement &S) {
  if (S.is("add") || S.is("sub") || S.is("mul") || S.is("fma") || S.is("mad"))
    return decodeArithmetic(S, Chooser(S));
  if (S.is("div") || S.is("rcp") || S.is("sqrt"))
    return decodeQuotientOrRoot(S, Chooser(S));
  if (S.is("rsqrt") || S.is("ex2") || S.is("lg2") || S.is("sin") ||
      S.is("cos") || S.is("tanh"))
    return decodeApproximation(S, Chooser(S));
  if (S.is("min"))
    return decodeExtreme<false>(S, Chooser(S));
  if (S.is("max"))
    return decodeExtreme<true>(S, Chooser(S));
  if (S.is("neg"))
    return Chooser(S).any<negate<float>, negate<double>>();
  if (S.is("abs"))
    return Chooser(S).any<magnitude<float>, magnitude<double>>();
  if (!S.is("copysign"))
    return nullptr;
  // It only moves bits, so a NaN keeps its payload.
  Type Ty = S.takeType();
  S.require(Ty == F32 || Ty == F64);
  S.bind(Ty, {Ty, Ty});
  return Ty == F32 ? apply<copySign<float>> : apply<copySign<double>>;
}

} // namespace ingot::ptx
