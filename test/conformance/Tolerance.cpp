#include "test/conformance/Tolerance.h"

#include <cfloat>

namespace ingot::conformance {

using reference::Tensor;

static double findLargestFinite(const Tensor &Values) {
  double Largest = 0;
  for (reference::Scalar Value : Values)
    if (std::isfinite(Value.Real))
      Largest = std::max(Largest, std::abs(Value.Real));
  return Largest;
}

/// At least the spacing of a 16-bit type around \p Value; 0 for f32.
static double getLastPlace(mlir::Type Element, double Value) {
  if (Element.isF16())
    return std::max(0x1p-10 * std::abs(Value), 0x1p-24);
  return Element.isBF16() ? 0x1p-7 * std::abs(Value) : 0;
}

static bool isClose(double Got, double Want, mlir::Type Element,
                    const Tolerance &Allowed, double Largest) {
  double Rounded = reference::roundTo(Element, Want);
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

std::optional<int64_t> findMismatch(const Tensor &Got, const Tensor &Want,
                                    const Tolerance &Allowed) {
  double Largest = findLargestFinite(Want);
  for (int64_t I : llvm::seq(Want.size())) {
    if (Want.isFloat() ? !isClose(Got[I].Real, Want[I].Real, Want.element(),
                                  Allowed, Largest)
                       : Got[I].Integer != Want[I].Integer)
      return I;
  }
  return std::nullopt;
}

} // namespace ingot::conformance
