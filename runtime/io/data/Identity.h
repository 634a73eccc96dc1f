/// \file
/// Which sample is which, however the data is ordered, cut or stored.

#ifndef INGOT_RUNTIME_IO_DATA_IDENTITY_H
#define INGOT_RUNTIME_IO_DATA_IDENTITY_H

#include "runtime/io/data/Column.h"

#include <functional>

namespace ingot::runtime {

struct Identity {
  /// The sample's number.
  uint64_t Place;
  /// Keys of all that the model reads of it, and of its widest input alone.
  uint64_t Whole;
  uint64_t Widest;
  /// Evenly spread. A holdout takes the samples for which this is low.
  uint64_t Side;
};

class Identities {
public:
  using Visitor = std::function<void(std::span<const Identity>)>;

  explicit Identities(std::span<const Column> Columns);

  /// Whether knowing a sample takes a download.
  bool needsDownload() const;

  /// These call \p Visit with a batch of samples at a time, in any order.
  void scan(Range Samples, const Visitor &Visit) const;
  /// Takes evenly spread stretches, if the samples have more than \p Elements.
  void skim(Range Samples, uint64_t Elements, const Visitor &Visit) const;

private:
  /// Those that make a sample's key, the widest first.
  std::vector<const Column *> Parts;
  std::vector<const Source *> Sources;
  /// The source that says which side a sample is on, if one does so alone.
  const Source *Decider = nullptr;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_IDENTITY_H
