#include "test/conformance/Tolerance.h"

#include <algorithm>
#include <cfloat>

namespace ingot::conformance {

using runtime::DataType;

static double findLargestFinite(std::span<const double> Values) {
  double Largest = 0;
  for (double Value : Values)
    if (std::isfinite(Value))
      Largest = std::max(Largest, std::abs(Value));
  return Largest;
}

/// To nearest, with ties to even, and without LLVM, which a replay lacks.
static double roundTo(DataType Element, double Value) {
  if (Value == 0 || !std::isfinite(Value))
    return Value;
  int Fraction = Element == DataType::F32   ? 23
                 : Element == DataType::F16 ? 10
                                            : 7;
  int MaxExponent = Element == DataType::F16 ? 15 : 127;
  int Place = std::max(std::ilogb(Value), 1 - MaxExponent) - Fraction;
  double Rounded = std::ldexp(std::nearbyint(std::ldexp(Value, -Place)), Place);
  return std::abs(Rounded) < std::ldexp(2, MaxExponent) ? Rounded
                                                        : Value * INFINITY;
}

/// At least the spacing of a 16-bit type around \p Value; 0 for f32.
static double getLastPlace(DataType Element, double Value) {
  if (Element == DataType::F16)
    return std::max(0x1p-10 * std::abs(Value), 0x1p-24);
  return Element == DataType::BF16 ? 0x1p-7 * std::abs(Value) : 0;
}

static bool isClose(double Got, double Want, DataType Element,
                    const Tolerance &Allowed, double Largest) {
  double Rounded = roundTo(Element, Want);
  if (Got == Rounded)
    return !Allowed.SignedZeros || std::signbit(Got) == std::signbit(Rounded);
  if (!std::isfinite(Got) || !std::isfinite(Rounded))
    return std::isnan(Got) && std::isnan(Rounded);
  if (Allowed.Relative + Allowed.Absolute + Allowed.OfLargest == 0)
    return Got == 0 && std::abs(Want) < FLT_MIN;
  double Bound = Allowed.Relative * std::abs(Want) + Allowed.Absolute +
                 Allowed.OfLargest * std::max(Largest, 1.0);
  return std::abs(Got - Want) <=
         Bound * Epsilon + getLastPlace(Element, Want) + FLT_MIN;
}

std::optional<int64_t> findMismatch(DataType Element,
                                    std::span<const double> Got,
                                    std::span<const double> Want,
                                    const Tolerance &Allowed) {
  double Largest = findLargestFinite(Want);
  for (size_t I = 0; I < Want.size(); ++I)
    if (!isClose(Got[I], Want[I], Element, Allowed, Largest))
      return I;
  return std::nullopt;
}

} // namespace ingot::conformance
