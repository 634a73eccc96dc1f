/// \file
/// What a reader reads: some files, with one or more results for each sample.

#ifndef INGOT_RUNTIME_IO_DATA_SOURCE_H
#define INGOT_RUNTIME_IO_DATA_SOURCE_H

#include "runtime/io/data/Stamp.h"
#include "runtime/support/DataType.h"
#include "runtime/support/Range.h"

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace ingot::runtime {

class Shards;

/// The random number behind a training sample's crop and flip.
using Draw = std::optional<uint64_t>;

/// What one result of a source fills: an input's sample, or one row of it.
struct Target {
  uint64_t elements() const {
    return arrayBytes(DataType::U8, Shape).value_or(0);
  }

  /// For each index of the first axis.
  uint64_t placeElements() const {
    return Shape.empty() ? 1 : elements() / Shape.front();
  }

  std::string Input;
  DataType Type;
  std::vector<int64_t> Shape;
  /// For a window of ids, how far it is from that of the first result.
  uint64_t Shift = 0;
  /// A sample may end before the first axis does, and padding fills the rest.
  bool Varies = false;
};

/// Any thread may call its functions.
class Source {
public:
  virtual ~Source() = default;

  /// The number of each file's first sample, and last the number of samples.
  std::span<const uint64_t> starts() const { return Starts; }
  uint64_t length() const { return Starts.back(); }

  virtual void read(size_t Result, uint64_t Sample, Draw Random,
                    std::byte *To) const = 0;
  /// "sample 7 of 'labels.npy'".
  virtual std::string describe(size_t Result, uint64_t Sample) const = 0;

  /// Gives the samples from \p First on a key each. Equal samples have equal
  /// keys, wherever they stand, in whichever format, and however they are
  /// coded.
  virtual void hash(size_t Result, uint64_t First,
                    std::span<uint64_t> Keys) const = 0;
  /// It downloads nothing, and may read only part of a large set.
  virtual Stamp stamp(Range Samples) const = 0;
  /// That of all samples.
  const Stamp &wholeStamp() const;
  /// Throws if some file has been written to under the run. Each call looks at
  /// another, and allocates nothing.
  virtual void watch() const {}

  /// The path of a sample that is a file of its own, or else nothing, and the
  /// folder that names its class.
  virtual std::string fileOf(uint64_t Sample) const { return ""; }
  virtual std::string classOf(uint64_t Sample) const { return ""; }
  /// Whether a row to predict from is one that training would have dropped.
  virtual bool isBlank(uint64_t Sample) const { return false; }
  /// The rows that do not follow the one before, since some are left out.
  virtual std::vector<uint64_t> gaps() const { return {}; }
  /// Null unless its files hold many samples each.
  virtual const Shards *shards() const { return nullptr; }

  /// What messages call all its files.
  std::string Path;
  /// "character" or "token" if samples are windows of those; empty for rows.
  std::string_view Unit;
  /// A result that is only to be hashed, and that alone says which side of a
  /// holdout a sample is on: an image's path, or a row's group.
  std::optional<size_t> SideResult;
  /// How many threads reading can keep busy; 0 if it is only copying.
  unsigned Threads = 0;
  /// The rows that `missing = "drop"` has left out.
  uint64_t Dropped = 0;

protected:
  /// From the keys of all samples for the first \p Results results.
  Stamp stampByKeys(Range Samples, size_t Results) const;

  std::vector<uint64_t> Starts = {0};

private:
  mutable std::once_flag Stamped;
  mutable Stamp Whole;
};

/// Passes over \p Samples of some sources on all cores. It gives \p Work the
/// number and the samples of each batch, which depend on nothing but \p
/// Samples.
void forEachBatch(std::span<const Source *const> Sources, Range Samples,
                  const std::function<void(size_t, Range)> &Work);
inline constexpr uint64_t PassBatch = 1 << 12;

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SOURCE_H
