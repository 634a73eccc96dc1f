/// \file
/// The samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_COLUMN_H
#define INGOT_RUNTIME_IO_DATA_COLUMN_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Source.h"
#include "runtime/support/DataType.h"

namespace ingot::runtime {

/// The shape of \p Input less its batch axis.
std::span<const int64_t> sampleShape(const abi::Tensor &Input);

/// One result of a source, and the input that it fills. Sample I is row I or,
/// of text and tokens, the window that starts at I.
class Column {
public:
  Column(std::shared_ptr<const Source> From, size_t Result,
         const abi::Tensor &Input);

  const Source &source() const { return *From; }
  const abi::Tensor &input() const { return *Input; }
  const std::string &path() const { return From->Path; }
  bool isWindowed() const { return !From->Unit.empty(); }
  /// How many rows or ids the source has.
  uint64_t length() const { return From->starts().back(); }
  uint64_t sampleElements() const { return Elements; }
  size_t sampleBytes() const { return Bytes; }

  /// Writes sampleBytes() bytes, row-major and in the input's type. Throws if
  /// a file that is opened only now is at fault.
  void read(uint64_t Sample, std::byte *To, Draw Random = {}) const {
    From->read(Result, Sample, Random, To);
  }

  uint64_t fingerprint() const { return From->fingerprint(Result); }
  std::string describe(uint64_t Sample) const {
    return From->describe(Result, Sample);
  }
  std::string nameOf(uint64_t Sample) const { return From->fileOf(Sample); }
  bool isBlank(uint64_t Sample) const { return From->isBlank(Result, Sample); }

private:
  std::shared_ptr<const Source> From;
  size_t Result;
  const abi::Tensor *Input;
  uint64_t Elements = 1;
  size_t Bytes;
};

/// The one of \p Columns that fills \p Input, or else the first.
const Column &findColumn(std::span<const Column> Columns,
                         std::string_view Input);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_COLUMN_H
