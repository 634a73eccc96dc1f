/// \file
/// Files that are opened when their samples are needed.

#ifndef INGOT_RUNTIME_IO_DATA_SHARDS_H
#define INGOT_RUNTIME_IO_DATA_SHARDS_H

#include "runtime/io/data/Source.h"
#include "runtime/io/store/Lookahead.h"

#include <mutex>

namespace ingot::runtime {

/// One result's samples in one open file, numbered from 0.
class Samples {
public:
  virtual ~Samples() = default;

  /// Throws for a value that the input cannot take. After it, read() is safe.
  virtual void check() const = 0;
  virtual void read(uint64_t Sample, std::byte *To) const = 0;
  virtual std::string describe(uint64_t Sample) const = 0;
  virtual uint64_t fingerprint() const = 0;
  virtual bool isBlank(uint64_t Sample) const { return false; }
};

/// A hash of \p Layout and \p Bytes; of many, only evenly spread stretches.
uint64_t fingerprintOf(std::string_view Layout,
                       std::span<const std::byte> Bytes);

/// A file stays mapped, and in the cache, for as long as this lives.
struct OpenShard {
  uint64_t Length = 0;
  std::vector<std::unique_ptr<Samples>> Results;
};
using Hold = std::shared_ptr<const OpenShard>;

class Shards final : public Source {
public:
  /// Makes samples of what the loader gave for a file.
  using Viewer = std::function<OpenShard(const Object &, SharedBytes)>;

  Shards(std::vector<Object> Files, Lookahead::Loader Load, Viewer View);

  /// Each file needs one of these calls, in order, before any other. The first
  /// checks the file now, and the second when it is first opened.
  void addNext(SharedBytes Loaded);
  void addNextUnseen(uint64_t Length);

  std::span<const Object> files() const { return Files; }
  const Lookahead::Loader &loader() const { return Load; }
  size_t shardOf(uint64_t Sample) const;
  /// Takes the file from \p Ahead, if that is given.
  Hold open(size_t Shard, Lookahead *Ahead = nullptr) const;

  void read(size_t Result, uint64_t Sample, Draw, std::byte *To) const override;
  std::string describe(size_t Result, uint64_t Sample) const override;
  uint64_t fingerprint(size_t Result) const override;
  bool isBlank(size_t Result, uint64_t Sample) const override;
  const Shards *shards() const override { return Only ? nullptr : this; }

private:
  struct State {
    std::weak_ptr<const OpenShard> Open;
    bool Checked = false;
  };

  /// Calls \p Use with the samples that have \p Sample, and its number there.
  template <typename Function>
  auto visit(size_t Result, uint64_t Sample, Function Use) const;

  std::vector<Object> Files;
  Lookahead::Loader Load;
  Viewer View;
  /// A lone file is always open.
  Hold Only;

  mutable std::mutex Mutex;
  mutable std::vector<State> States;
  /// The last file that was read from though no one held it.
  mutable Hold Recent;
};

/// What messages call \p Files.
std::string nameAll(std::span<const Object> Files);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SHARDS_H
