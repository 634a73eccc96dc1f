/// \file
/// How far a compiled result may be from the interpreter's. Every bound is
/// derived from the rounding of f32; none is fitted to what a kernel gives.

#ifndef INGOT_TEST_CONFORMANCE_TOLERANCE_H
#define INGOT_TEST_CONFORMANCE_TOLERANCE_H

#include "runtime/support/DataType.h"

#include <cmath>
#include <optional>

namespace ingot::conformance {

/// The spacing of f32 above 1. One rounding errs by at most half of it.
inline constexpr double Epsilon = 0x1p-23;

/// The budget of exp, tanh and their kind, in Epsilons of the result: twice the
/// 4 that vector math libraries commonly promise, since some ops take two.
inline constexpr double FunctionError = 8;

/// The three parts add up, and count in Epsilons. With none, a result must be
/// the reference, rounded. Otherwise a 16-bit result may also be off by one of
/// its own last places, since any error can tip its rounding.
///
/// Integers always match exactly, as do infinities and NaNs. What is below the
/// normal range of f32 may be flushed to zero.
struct Tolerance {
  /// Times the element's own size.
  double Relative = 0;
  double Absolute = 0;
  /// Times the size of the tensor's largest element, or 1 if that is more: for
  /// sums that cancel, whose error follows their terms rather than the result.
  double OfLargest = 0;
  /// Whether 0 differs from -0.
  bool SignedZeros = false;
};

inline constexpr Tolerance Exact = {};
inline constexpr Tolerance Bitwise = {.SignedZeros = true};

/// The error of adding \p Terms numbers in any order, in Epsilons of the
/// largest partial sum. Roundings are independent, so they grow as a random
/// walk; this is over three standard deviations of one whose every step is the
/// largest.
inline double sumError(int64_t Terms) { return std::sqrt(Terms); }

/// The first position at which \p Got, of the float type \p Element, is too far
/// from \p Want.
std::optional<int64_t> findMismatch(runtime::DataType Element,
                                    std::span<const double> Got,
                                    std::span<const double> Want,
                                    const Tolerance &Allowed);

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_TOLERANCE_H
