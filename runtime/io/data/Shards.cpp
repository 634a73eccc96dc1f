#include "runtime/io/data/Shards.h"

#include "runtime/io/data/Order.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"

#include <algorithm>

namespace ingot::runtime {

uint64_t fingerprintOf(std::string_view Layout,
                       std::span<const std::byte> Bytes) {
  constexpr size_t Stretch = 1 << 16;
  constexpr size_t Stretches = 1 << 12;
  Hasher Hash;
  Hash.add(std::as_bytes(std::span(Layout)));
  size_t Gap = std::max(Stretch, Bytes.size() / Stretches);
  for (size_t At = 0; At < Bytes.size(); At += Gap)
    Hash.add(Bytes.subspan(At, std::min(Stretch, Bytes.size() - At)));
  return Hash.digest();
}

std::string nameAll(std::span<const Object> Files) {
  if (Files.size() == 1)
    return Files.front().Name;
  return fmt::format("{}' to '{}", Files.front().Name, Files.back().Name);
}

Shards::Shards(std::vector<Object> All, Lookahead::Loader Load, Viewer View)
    : Files(std::move(All)), Load(std::move(Load)), View(std::move(View)),
      States(Files.size()) {
  Path = nameAll(Files);
  Threads = Files.size() > 1 && Files.front().Remote ? 1 : 0;
}

void Shards::addNext(SharedBytes Loaded) {
  size_t Shard = Starts.size() - 1;
  auto Open =
      std::make_shared<OpenShard>(View(Files[Shard], std::move(Loaded)));
  for (const std::unique_ptr<Samples> &Result : Open->Results)
    Result->check();
  States[Shard].Checked = true;
  addNextUnseen(Open->Length);
  if (Files.size() == 1)
    Only = std::move(Open);
}

void Shards::addNextUnseen(uint64_t Length) {
  constexpr uint64_t Most = uint64_t{1} << 62;
  if (Length > Most - Starts.back())
    throw Error("'{}' is damaged: its header promises {} samples",
                Files[Starts.size() - 1].Name, Length);
  Starts.push_back(Starts.back() + Length);
}

size_t Shards::shardOf(uint64_t Sample) const {
  return std::ranges::upper_bound(Starts, Sample) - Starts.begin() - 1;
}

Hold Shards::open(size_t Shard, Lookahead *Ahead) const {
  if (Only)
    return Only;
  std::unique_lock Lock(Mutex);
  if (Hold Open = States[Shard].Open.lock())
    return Open;
  bool Checked = States[Shard].Checked;
  Lock.unlock();

  const Object &File = Files[Shard];
  auto Open = std::make_shared<OpenShard>(
      View(File, Ahead ? Ahead->take(File) : Load(File)));
  if (Open->Length != Starts[Shard + 1] - Starts[Shard])
    throw Error(
        "'{}' has changed during the run: it had {} samples, and has {}",
        File.Name, Starts[Shard + 1] - Starts[Shard], Open->Length);
  if (!Checked)
    for (const std::unique_ptr<Samples> &Result : Open->Results)
      Result->check();

  Lock.lock();
  if (Hold Earlier = States[Shard].Open.lock())
    return Earlier;
  States[Shard] = {Open, true};
  return Open;
}

template <typename Function>
auto Shards::visit(size_t Result, uint64_t Sample, Function Use) const {
  if (Only)
    return Use(*Only->Results[Result], Sample);
  size_t Shard = shardOf(Sample);
  Hold Open = open(Shard);
  if (Open.use_count() == 1) {
    std::scoped_lock Lock(Mutex);
    Recent = Open;
  }
  return Use(*Open->Results[Result], Sample - Starts[Shard]);
}

void Shards::read(size_t Result, uint64_t Sample, Draw, std::byte *To) const {
  visit(Result, Sample,
        [&](const Samples &File, uint64_t At) { File.read(At, To); });
}

std::string Shards::describe(size_t Result, uint64_t Sample) const {
  return visit(Result, Sample, std::mem_fn(&Samples::describe));
}

bool Shards::isBlank(size_t Result, uint64_t Sample) const {
  return visit(Result, Sample, std::mem_fn(&Samples::isBlank));
}

uint64_t Shards::fingerprint(size_t Result) const {
  uint64_t Hash = 0;
  for (size_t Shard = 0; Shard < Files.size(); ++Shard) {
    Hash = mix(Hash, Starts[Shard + 1]);
    // Of a set's many files, a few stand for all.
    if (Only || (!Files[Shard].Remote && Shard % (Files.size() / 8 + 1) == 0))
      Hash = mix(Hash, open(Shard)->Results[Result]->fingerprint());
  }
  return Hash;
}

} // namespace ingot::runtime
