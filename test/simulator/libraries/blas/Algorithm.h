/// \file
/// The heuristic, and the promises that a caller makes to it.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_ALGORITHM_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_ALGORITHM_H

#include "test/simulator/libraries/blas/Product.h"
#include "test/simulator/libraries/common/Settings.h"

#include <optional>

namespace ingot::sim {

/// The most demanding algorithm that the preference allows: it needs all the
/// workspace and all the alignment that it was offered.
struct Algorithm {
  /// Nothing if the heuristic finds none. \p P has passed its check().
  static std::optional<Algorithm>
  choose(const Problem &P, const Preference &Wish, Algorithms Offered);

  /// Throws a Refusal unless it was chosen for such a call.
  void checkFits(const Product &Call) const;

  Problem ChosenFor;
  Preference Promised;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_ALGORITHM_H
