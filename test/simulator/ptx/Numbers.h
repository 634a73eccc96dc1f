/// \file
/// Float formats, and what the modifiers .ftz, .sat and .rn to .rp do.

#ifndef INGOT_TEST_SIMULATOR_PTX_NUMBERS_H
#define INGOT_TEST_SIMULATOR_PTX_NUMBERS_H

#include "test/simulator/ptx/Statement.h"

#include <cmath>

namespace ingot::ptx {

/// A float of 16 bits. A double holds any of its values, and their products.
struct ShortFormat {
  static ShortFormat of(Type T) {
    return {T.Kind == Type::Class::Float ? 10 : 7};
  }

  double widen(uint16_t Bits, bool Flush) const;
  uint16_t narrow(double Value, Rounding Round, bool Flush) const;

  int FractionBits;
};

/// Keeps the sign of zero.
double roundToInteger(double Value, Rounding Round);

/// Sets how the host rounds, for as long as it lives.
class RoundingScope {
public:
  explicit RoundingScope(Rounding Round);
  RoundingScope(const RoundingScope &) = delete;
  RoundingScope &operator=(const RoundingScope &) = delete;
  ~RoundingScope();

private:
  bool Changed;
};

template <typename T>
T flushIf(bool Flush, T Value) {
  if constexpr (std::is_floating_point_v<T>)
    if (Flush && std::fpclassify(Value) == FP_SUBNORMAL)
      return std::copysign(T(0), Value);
  return Value;
}

/// Clamps to [0, 1], and makes NaN zero.
template <typename T>
T saturateIf(bool Saturate, T Value) {
  if (!Saturate)
    return Value;
  return Value > 1 ? 1 : Value > 0 ? Value : 0;
}

/// Arithmetic gives one NaN in f32, whatever the host's would be.
template <typename T>
uint64_t resultBits(T Value) {
  return std::is_same_v<T, float> && std::isnan(Value) ? 0x7FFFFFFF
                                                       : toBits(Value);
}

template <auto Function>
const Instruction *applyPlain(const Instruction *I, uint64_t *R, Thread &) {
  R[I->Op[0]] = resultBits(callOnSources(Function, I, R));
  return I + 1;
}

template <typename Result, typename... Sources>
Result callModified(Result (*Function)(Sources...), const Instruction *I,
                    const uint64_t *R) {
  RoundingScope Scope(I->Round);
  // The call cannot be inlined, so neither can its arithmetic leave the scope.
  Result (*volatile Opaque)(Sources...) = Function;
  return [&]<size_t... N>(std::index_sequence<N...>) {
    return Opaque(flushIf(I->Flush, fromBits<Sources>(R[I->Op[N + 1]]))...);
  }(std::index_sequence_for<Sources...>());
}

template <auto Function>
const Instruction *applyModified(const Instruction *I, uint64_t *R, Thread &) {
  auto Value = callModified(Function, I, R);
  R[I->Op[0]] = resultBits(saturateIf(I->Saturate, flushIf(I->Flush, Value)));
  return I + 1;
}

/// The handler for a \p Function that gives an f32 or f64, under the modifiers
/// of \p I.
template <auto Function>
Handler floatHandler(const Instruction &I) {
  bool Plain = I.Round == Rounding::Nearest && !I.Flush && !I.Saturate;
  return Plain ? applyPlain<Function> : applyModified<Function>;
}

/// Takes .rn, .rz, .rm or .rp if there is one.
bool takeRounding(Statement &S);

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_NUMBERS_H
