/// \file
/// What a reader reads: some files, with one or more results for each sample.

#ifndef INGOT_RUNTIME_IO_DATA_SOURCE_H
#define INGOT_RUNTIME_IO_DATA_SOURCE_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

class Shards;

/// The random number behind a training sample's crop and flip.
using Draw = std::optional<uint64_t>;

/// Any thread may call its functions.
class Source {
public:
  virtual ~Source() = default;

  /// The number of each shard's first sample, and last the number of samples.
  std::span<const uint64_t> starts() const { return Starts; }

  virtual void read(size_t Result, uint64_t Sample, Draw Random,
                    std::byte *To) const = 0;
  /// "sample 7 of 'labels.npy'".
  virtual std::string describe(size_t Result, uint64_t Sample) const = 0;
  /// Tells other data from this without reading it all, or downloading any.
  virtual uint64_t fingerprint(size_t Result) const = 0;

  /// The path of a sample that is a file of its own, or else nothing.
  virtual std::string fileOf(uint64_t Sample) const { return ""; }
  /// Whether a row to predict from is one that training would have dropped.
  virtual bool isBlank(size_t Result, uint64_t Sample) const { return false; }
  /// Null unless it has several shards to open and close.
  virtual const Shards *shards() const { return nullptr; }

  /// What messages call all its files.
  std::string Path;
  /// "character" or "token" if samples are windows of those; empty for rows.
  std::string_view Unit;
  /// How many threads reading can keep busy; 0 if it is only copying.
  unsigned Threads = 0;
  /// The rows that `missing = "drop"` has left out.
  uint64_t Dropped = 0;

protected:
  std::vector<uint64_t> Starts = {0};
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SOURCE_H
