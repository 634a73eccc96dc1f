/// \file
/// The samples of one input.

#ifndef INGOT_RUNTIME_DATA_COLUMN_H
#define INGOT_RUNTIME_DATA_COLUMN_H

#include "runtime/abi/program.pb.h"
#include "runtime/data/Array.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime {

/// An array seen as samples of one input. Making a column checks the shape and
/// every value, so reading from it cannot fail.
class Column {
public:
  /// Sample I is index I of the first axis.
  static Column rows(Array Source, const abi::Tensor &Input);
  /// Sample I is the run of ids that starts at I + \p Shift.
  static Column windows(Array Source, const abi::Tensor &Input, uint64_t Shift);

  const abi::Tensor &input() const { return *Input; }
  const std::string &path() const { return Source.Path; }
  bool isWindowed() const { return Windowed; }
  /// How many rows or ids the array has.
  uint64_t length() const { return Source.Shape.front(); }
  uint64_t sampleElements() const { return Elements; }
  size_t sampleBytes() const { return Elements * sizeOf(InputType); }

  /// Writes sampleBytes() bytes, row-major and in the input's type.
  void read(uint64_t Sample, std::byte *To) const;

  /// A hash of the array's type, shape and elements; of a large one, only
  /// evenly spread stretches of them.
  uint64_t fingerprint() const;

  /// "sample 7 of 'labels.npy'".
  std::string describe(uint64_t Sample) const;

private:
  Column(Array Source, const abi::Tensor &Input);

  /// Copies out an element of the array in the host's byte order.
  void load(uint64_t Element, std::byte *To) const;
  void checkValues() const;

  Array Source;
  const abi::Tensor *Input;
  DataType InputType;
  bool Windowed = false;
  uint64_t Elements = 1;
  /// Sample I starts at element Start + I * Stride.
  uint64_t Start = 0;
  uint64_t Stride = 1;
  /// Each element's distance from its sample's start; empty if they are
  /// adjacent.
  std::vector<uint64_t> Offsets;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_COLUMN_H
