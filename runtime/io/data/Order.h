/// \file
/// Shuffling and splitting that need no memory for each sample.

#ifndef INGOT_RUNTIME_IO_DATA_ORDER_H
#define INGOT_RUNTIME_IO_DATA_ORDER_H

#include <cstdint>

namespace ingot::runtime {

/// A well-mixed function of both arguments.
uint64_t mix(uint64_t Key, uint64_t Value);

/// Where the permutation of 0 to \p Count - 1 that \p Key picks sends \p Index.
uint64_t permute(uint64_t Key, uint64_t Count, uint64_t Index);

/// A fixed random split of rows. They are cut into as many equal runs as there
/// are rows to hold out, and each run gives up one at random. Both sides keep
/// file order, and both cover a file that is sorted by class.
class Holdout {
public:
  /// How many of \p Rows a \p Fraction above 0 holds out; at least one.
  static uint64_t count(uint64_t Rows, double Fraction);

  /// Requires 0 < \p Held < \p Rows.
  Holdout(uint64_t Rows, uint64_t Held) : Rows(Rows), Held(Held) {}

  uint64_t heldRow(uint64_t Index) const;
  uint64_t keptRow(uint64_t Index) const;

private:
  uint64_t runStart(uint64_t Run) const;

  uint64_t Rows;
  uint64_t Held;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ORDER_H
