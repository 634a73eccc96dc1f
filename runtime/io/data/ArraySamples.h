/// \file
/// An array seen as samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H
#define INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Array.h"

namespace ingot::runtime {

class ArraySamples final : public Samples {
public:
  /// With no \p Unit, sample I is index I of the first axis. With one, it is
  /// the run of ids that starts at I + \p Shift.
  ArraySamples(Array From, const abi::Tensor &Input, std::string_view Unit,
               uint64_t Shift);

  /// Throws unless the rows of \p Source have the input's shape.
  static void checkRows(const Array &Source, const abi::Tensor &Input);

  void check() const override;
  void read(uint64_t Sample, std::byte *To) const override;
  std::string describe(uint64_t Sample) const override;
  uint64_t fingerprint() const override;

private:
  /// Copies out an element of the array in the host's byte order.
  void load(uint64_t Element, std::byte *To) const;

  Array Source;
  const abi::Tensor *Input;
  DataType InputType;
  std::string_view Unit;
  uint64_t Elements = 1;
  /// Sample I starts at element Start + I * Stride.
  uint64_t Start = 0;
  uint64_t Stride = 1;
  /// Each element's distance from its sample's start; empty if they are
  /// adjacent.
  std::vector<uint64_t> Offsets;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ARRAYSAMPLES_H
