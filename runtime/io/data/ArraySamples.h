/// \file
/// An array seen as samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H
#define INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H

#include "runtime/io/data/Shards.h"

namespace ingot::runtime {

class ArraySamples final : public Samples {
public:
  /// With no \p Unit, sample I is index I of the first axis. With one, it is
  /// the run of ids that starts at I plus the target's shift.
  ArraySamples(Array From, Target Into, std::string_view Unit);

  /// Throws unless the rows of \p Source have the target's shape.
  static void checkRows(const Array &Source, const Target &Into);

  void check() const override;
  void read(uint64_t Sample, std::byte *To) const override {
    gather(Into.Shift + Sample * Stride, Elements, Into.Type, To);
    if (Padded != 0)
      fillPadding(Into.Type, To + Elements * sizeOf(Into.Type), Padded);
  }
  std::string describe(uint64_t Sample) const override;
  void hash(uint64_t First, std::span<uint64_t> Keys) const override;

private:
  /// Copies out an element of the array in the host's byte order.
  void load(uint64_t Element, std::byte *To) const;
  /// Converts the first \p Count elements of the sample that starts at \p
  /// First.
  void gather(uint64_t First, uint64_t Count, DataType Type,
              std::byte *To) const;

  Array Source;
  Target Into;
  std::string_view Unit;
  uint64_t Elements;
  /// How many more the target has, if its length varies.
  uint64_t Padded = 0;
  /// The elements from one sample's start to the next one's.
  uint64_t Stride = 1;
  /// Each element's distance from its sample's start; empty if they are
  /// adjacent.
  std::vector<uint64_t> Offsets;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H
