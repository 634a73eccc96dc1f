/// \file
/// Files of many samples, which are opened when those are needed.

#ifndef INGOT_RUNTIME_IO_DATA_SHARDS_H
#define INGOT_RUNTIME_IO_DATA_SHARDS_H

#include "runtime/io/data/Source.h"
#include "runtime/io/formats/Array.h"
#include "runtime/io/store/Lookahead.h"

#include <atomic>

namespace ingot::runtime {

/// One result's samples in one open file, numbered from 0.
class Samples {
public:
  virtual ~Samples() = default;

  /// Throws for a value that the input cannot take. After it, read() is safe.
  virtual void check() const = 0;
  virtual void read(uint64_t Sample, std::byte *To) const = 0;
  virtual std::string describe(uint64_t Sample) const = 0;
  virtual void hash(uint64_t First, std::span<uint64_t> Keys) const = 0;
};

class Table;

/// A file, or a part of one, stays mapped and in the cache while this lives.
struct OpenShard {
  /// The source's numbers for its samples. A viewer counts them from 0.
  Range Within;
  std::vector<std::unique_ptr<Samples>> Results;
  /// What they are views of: one or the other.
  std::optional<Array> Elements;
  std::shared_ptr<const Table> Cells;
};
using Hold = std::shared_ptr<const OpenShard>;

/// What tells a file from others, without reading more than its start.
struct ShardMark {
  /// Hashes of its size and first bytes, of its path, and of its version there.
  uint64_t Head = 0;
  uint64_t Place = 0;
  uint64_t Version = 0;

  bool operator==(const ShardMark &) const = default;
};

class Shards final : public Source {
public:
  /// Makes samples of what the loader gave for a file.
  using Viewer = std::function<OpenShard(const Object &, SharedBytes)>;
  /// Makes samples of some rows of an array.
  using PartViewer = std::function<OpenShard(const Array &)>;

  static constexpr size_t HeadBytes = 512;

  Shards(std::vector<Object> Files, Lookahead::Loader Load, Viewer View,
         PartViewer ViewPart = nullptr);

  /// The first HeadBytes of each file, as it is stored.
  const std::vector<std::string> &heads() const;
  /// Each file needs one of these calls, in order, before any below. The first
  /// checks the file now, and the second when it is first opened. It is read by
  /// range if \p IsAsStored, and its server allows that.
  void addNext(SharedBytes Loaded);
  void addNextUnseen(const Array &Header, bool IsAsStored);

  std::span<const Object> files() const { return Files; }
  std::vector<ShardMark> marks() const;
  /// Whether its files are arrays, and whether they have not been downloaded.
  bool holdsArrays() const { return ViewPart != nullptr; }
  bool isUnseen() const { return IsUnseen; }
  /// Whether its files come through the cache as they are needed.
  bool isFetched() const {
    return Files.front().Remote && !Entries.front().Kept;
  }
  bool hasRanges() const;
  /// The room in the cache that all its files take, and the largest of them.
  uint64_t cacheBytes() const;
  uint64_t largestBytes() const;

  /// What has to be loaded for some samples of one file.
  struct Piece {
    size_t File;
    Range Within;
    Lookahead::Wish Fetch;
  };
  /// Takes whole files unless \p ByRange, and they can be read so.
  std::vector<Piece> piecesOf(Range Samples, bool ByRange) const;
  SharedBytes load(const Object &Wanted) const {
    return Wanted.Part ? pin(Wanted) : Load(Wanted);
  }
  Hold open(const Piece &Wanted, SharedBytes Loaded) const;
  /// Has a piece stay open for the rest of the run.
  void retain(const Hold &Open) const;
  Hold findRetained(const Piece &Wanted) const;
  /// Calls \p Use with what has some \p Samples, in turn, and their numbers
  /// there.
  void
  forEachOpen(Range Samples,
              const std::function<void(const OpenShard &, Range)> &Use) const;
  /// Stops some samples from counting as this process's memory.
  void evict(Range Samples) const;

  void read(size_t Result, uint64_t Sample, Draw, std::byte *To) const override;
  std::string describe(size_t Result, uint64_t Sample) const override;
  void hash(size_t Result, uint64_t First,
            std::span<uint64_t> Keys) const override;
  Stamp stamp(Range Samples) const override;
  void watch() const override;
  bool isBlank(uint64_t Sample) const override;
  std::vector<uint64_t> gaps() const override;
  const Shards *shards() const override { return this; }

  /// How much of the source one read may take, from its sample on.
  uint64_t Reach = 1;

private:
  struct Entry {
    uint64_t Bytes = 0;
    /// Set if it can be read by range.
    std::optional<Array> Header;
    /// Set if it is always open, as local files and a lone one are.
    Hold Kept;
  };

  size_t fileAt(uint64_t Sample) const;
  Hold openAround(uint64_t Sample) const;
  /// Calls \p Use with what has \p Sample, and its number there.
  template <typename Function>
  auto visit(uint64_t Sample, Function Use) const;

  std::vector<Object> Files;
  Lookahead::Loader Load;
  Viewer View;
  PartViewer ViewPart;
  std::vector<Entry> Entries;
  size_t ResultCount = 0;
  bool HasTables = false;
  bool IsUnseen = false;

  mutable std::once_flag HeadsRead;
  mutable std::vector<std::string> Heads;
  mutable std::atomic<size_t> Watched = 0;
  mutable std::mutex Mutex;
  mutable std::vector<bool> Checked;
  mutable std::map<Range, Hold> Retained;
  /// What was last opened though no one held it.
  mutable Hold Recent;
};

/// What messages call \p Files.
std::string nameAll(std::span<const Object> Files);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SHARDS_H
