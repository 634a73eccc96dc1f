#include "test/simulator/ptx/Numbers.h"

#include <algorithm>
#include <cfenv>

namespace ingot::ptx {

static constexpr uint16_t SignBit = 0x8000;

static int infinityBits(int FractionBits) {
  return 0x7FFF >> FractionBits << FractionBits;
}

/// The exponent of the least normal number.
static int leastExponent(int FractionBits) {
  return 2 - (1 << (14 - FractionBits));
}

double ShortFormat::widen(uint16_t Bits, bool Flush) const {
  int Magnitude = Bits & ~SignBit, One = 1 << FractionBits;
  int Field = Magnitude / One, Fraction = Magnitude % One;
  int Scale = leastExponent(FractionBits) - FractionBits;
  double Value = 0;
  if (Magnitude >= infinityBits(FractionBits))
    Value = Fraction == 0 ? INFINITY : NAN;
  else if (Field > 0)
    Value = std::ldexp(One + Fraction, Scale + Field - 1);
  else if (!Flush)
    Value = std::ldexp(Fraction, Scale);
  return Bits & SignBit ? -Value : Value;
}

uint16_t ShortFormat::narrow(double Value, Rounding Round, bool Flush) const {
  if (std::isnan(Value))
    return 0x7FFF;
  uint16_t Sign = std::signbit(Value) ? SignBit : 0;
  int Infinity = infinityBits(FractionBits);
  if (std::isinf(Value))
    return Sign | Infinity;
  int Least = leastExponent(FractionBits);
  int Exponent = std::max(std::ilogb(Value), Least);
  int Steps = std::abs(
      roundToInteger(std::ldexp(Value, FractionBits - Exponent), Round));
  // The leading bit, and any carry from rounding, add to the exponent's field.
  int Magnitude = ((Exponent - Least) << FractionBits) + Steps;
  if (Magnitude >= Infinity) {
    bool Outward = Round == Rounding::Nearest ||
                   Round == (Sign ? Rounding::Down : Rounding::Up);
    Magnitude = Outward ? Infinity : Infinity - 1;
  }
  return Flush && Magnitude < 1 << FractionBits ? Sign : Sign | Magnitude;
}

double roundToInteger(double Value, Rounding Round) {
  switch (Round) {
  case Rounding::Zero:
    return std::trunc(Value);
  case Rounding::Down:
    return std::floor(Value);
  case Rounding::Up:
    return std::ceil(Value);
  default:
    return std::nearbyint(Value);
  }
}

RoundingScope::RoundingScope(Rounding Round)
    : Changed(Round != Rounding::Nearest) {
  if (Changed)
    std::fesetround(Round == Rounding::Zero   ? FE_TOWARDZERO
                    : Round == Rounding::Down ? FE_DOWNWARD
                                              : FE_UPWARD);
}

RoundingScope::~RoundingScope() {
  if (Changed)
    std::fesetround(FE_TONEAREST);
}

bool takeRounding(Statement &S) {
  std::optional<unsigned> Taken = S.takeOneOf({"rn", "rz", "rm", "rp"});
  S.Result.Round = Rounding(Taken.value_or(0));
  return Taken.has_value();
}

} // namespace ingot::ptx
