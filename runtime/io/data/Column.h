/// \file
/// The samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_COLUMN_H
#define INGOT_RUNTIME_IO_DATA_COLUMN_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Source.h"

namespace ingot::runtime {

struct OpenShard;

/// The shape of \p Input less its batch axis.
std::span<const int64_t> sampleShape(const abi::Tensor &Input);
/// What fills one sample of \p Input or, with \p ByRows, one index of its first
/// axis.
Target targetOf(const abi::Tensor &Input, bool ByRows = false);

/// The rows that one sample of windows() takes in all, of which the first Past
/// are known and the rest are to be forecast.
struct Series {
  uint64_t Past = 0;
  uint64_t Future = 0;
  /// Where the rows of one input start among them.
  uint64_t Offset = 0;
};

/// One result of a source, and the input that it fills. Sample I is row I or,
/// of text, tokens and a series, the window that starts at I.
class Column {
public:
  Column(std::shared_ptr<const Source> From, size_t Result,
         const abi::Tensor &Input, std::optional<Series> Window = std::nullopt);

  const Source &source() const { return *From; }
  size_t result() const { return Result; }
  const abi::Tensor &input() const { return *Input; }
  const std::string &path() const { return From->Path; }
  bool isText() const { return !From->Unit.empty(); }
  const std::optional<Series> &series() const { return Window; }
  /// What messages call what length() counts.
  std::string_view unit() const;
  /// How many rows or ids the source has.
  uint64_t length() const { return From->length(); }
  uint64_t sampleElements() const { return Elements; }
  size_t sampleBytes() const { return Bytes; }
  /// How far apart the samples of an epoch start, and how much of the source
  /// each one spans. A window of text needs one more id, for its last target.
  uint64_t stride() const { return isText() ? Elements : 1; }
  uint64_t reach() const;

  /// Writes sampleBytes() bytes, row-major and in the input's type. It reads
  /// from
  /// \p Near, if given. Throws if a file that is opened only now is at fault.
  void read(uint64_t Sample, std::byte *To, Draw Random = {},
            const OpenShard *Near = nullptr) const;

  std::string describe(uint64_t Sample) const;
  std::string nameOf(uint64_t Sample) const { return From->fileOf(Sample); }
  bool isBlank(uint64_t Sample) const;

private:
  /// The source's samples that make one of the input's.
  Range rowsOf(uint64_t Sample) const;

  std::shared_ptr<const Source> From;
  size_t Result;
  const abi::Tensor *Input;
  std::optional<Series> Window;
  uint64_t Elements;
  size_t Bytes;
};

/// The one of \p Columns that fills \p Input, or else the first.
const Column &findColumn(std::span<const Column> Columns,
                         std::string_view Input);
/// The first of those with the most elements.
const Column &findWidest(std::span<const Column> Columns);
/// Each source once.
std::vector<const Source *> sourcesOf(std::span<const Column> Columns);
Stamp stampOf(std::span<const Column> Columns, Range Samples);

/// Throws unless the columns can be read side by side.
void checkPaired(std::span<const Column> Columns);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_COLUMN_H
