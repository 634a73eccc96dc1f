/// \file
/// Chooses the held-out samples, so that none has trained the weights at hand.

#ifndef INGOT_RUNTIME_IO_DATA_HOLDOUT_H
#define INGOT_RUNTIME_IO_DATA_HOLDOUT_H

#include "runtime/io/data/Exposure.h"
#include "runtime/io/data/Sides.h"

namespace ingot::runtime {

/// What the user, or the run's history, says of the data.
struct Assurances {
  /// `--new-data`: the weights have seen none of the held-out samples.
  bool IsNew = false;
  /// A bad sample has stopped the run, and may have been replaced since.
  bool IsMended = false;
};

/// \p Past is what the weights have been trained on, and gains this data as its
/// last. Throws if a side would be empty, or if samples cannot keep their
/// sides.
Sides holdOut(std::span<const Column> Columns, const abi::Holdout &Wanted,
              const Assurances &Given, std::vector<Exposure> &Past);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_HOLDOUT_H
