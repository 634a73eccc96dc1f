#include "runtime/io/data/Cursor.h"

#include "runtime/io/data/Order.h"

#include <algorithm>

namespace ingot::runtime {

// Checkpoints rely on the order here, as they do on Order.cpp.

size_t Walk::windowShards() const {
  return std::min(Set->WindowShards, Set->Shards.size() - Rank);
}

const Shard &Walk::shard(size_t Member) const {
  size_t Place = Rank + Member;
  return Set->Shards[Set->Shuffle
                         ? permute(mix(Seed, Epoch), Set->Shards.size(), Place)
                         : Place];
}

void Walk::measureWindow() {
  End = Begin;
  for (size_t Member = 0; Member < windowShards(); ++Member)
    End += shard(Member).Count;
}

void Walk::nextWindow() {
  Rank += windowShards();
  if (Rank == Set->Shards.size()) {
    Rank = 0;
    ++Epoch;
  }
  Begin = End;
  measureWindow();
}

uint64_t Walk::sampleAt(uint64_t Position) {
  if (Set->Shards.empty()) {
    uint64_t Index = Position % Set->Size;
    if (Set->Shuffle)
      Index = permute(mix(Seed, Position / Set->Size), Set->Size, Index);
    return Set->Select(Index);
  }
  if (End == 0 || Position < Begin || Position / Set->Size != Epoch) {
    Epoch = Position / Set->Size;
    Rank = 0;
    Begin = Epoch * Set->Size;
    measureWindow();
  }
  while (Position >= End)
    nextWindow();

  uint64_t Key = mix(mix(Seed, Epoch), Rank);
  uint64_t Index = Position - Begin;
  if (Set->Shuffle)
    Index = permute(Key, End - Begin, Index);
  const Shard *Home = &shard(0);
  for (size_t Member = 1; Index >= Home->Count; ++Member) {
    Index -= Home->Count;
    Home = &shard(Member);
  }
  if (Set->Window == 0)
    return Set->Select(Home->Index + Index);
  if (!Set->Shuffle)
    return Home->First + Index * Set->Window;
  return Home->First + permute(mix(Key, Home->First),
                               Home->End - Home->First - Set->Window, Index);
}

Cursor::Cursor(const Dataset &Set, uint64_t Seed, uint64_t Limit)
    : Set(Set), Seed(Seed), Limit(Limit), Way(Set, Seed) {
  for (const Column &Next : Set.Columns)
    if (const Shards *Files = Next.source().shards();
        Files && std::ranges::count(Supplies, Files, &Supply::Files) == 0)
      Supplies.push_back(
          {Files, std::make_unique<Lookahead>(Files->loader()), {}});
}

/// Adds the numbers of those of \p Files that the window reaches into.
static void addShards(const Walk &Way, const Shards &Files,
                      std::vector<size_t> &Numbers) {
  for (size_t Member = 0; Member < Way.windowShards(); ++Member) {
    const Shard &Part = Way.shard(Member);
    size_t Last = Files.shardOf(Part.End - 1);
    for (size_t Next = Files.shardOf(Part.First); Next <= Last; ++Next)
      Numbers.push_back(Next);
  }
}

void Cursor::enterWindow(Supply &From) {
  constexpr size_t Horizon = 64;
  std::vector<size_t> Numbers;
  addShards(Way, *From.Files, Numbers);
  size_t Needed = Numbers.size();
  for (Walk Later = Way;
       Numbers.size() < Horizon && Later.windowEnd() < Limit;) {
    Later.nextWindow();
    addShards(Later, *From.Files, Numbers);
  }
  std::vector<Object> Order;
  Order.reserve(Numbers.size());
  for (size_t Number : Numbers)
    Order.push_back(From.Files->files()[Number]);

  From.Held.clear();
  From.Ahead->announce(Order);
  for (size_t Number : std::span(Numbers).first(Needed))
    From.Held.push_back(From.Files->open(Number, From.Ahead.get()));
}

void Cursor::read(uint64_t Position, std::span<std::byte *const> Batches,
                  uint64_t Row) {
  uint64_t Sample = Way.sampleAt(Position);
  if (!Set.Shards.empty() && HeldUntil != Way.windowEnd()) {
    for (Supply &From : Supplies)
      enterWindow(From);
    HeldUntil = Way.windowEnd();
  }
  Draw Random = Set.Augment ? Draw(mix(~Seed, Position)) : std::nullopt;
  for (size_t I = 0; I < Batches.size(); ++I) {
    const Column &Next = Set.Columns[I];
    Next.read(Sample, Batches[I] + Row * Next.sampleBytes(), Random);
  }
}

} // namespace ingot::runtime
