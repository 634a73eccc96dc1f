#include "runtime/io/data/Cursor.h"

#include "runtime/io/data/Order.h"

#include <algorithm>

namespace ingot::runtime {

// Checkpoints rely on the order here, as they do on Order.h.

uint64_t Walk::windowCount() const {
  return (Set->Blocks.size() - 1) / Set->Order.Strata + 1;
}

// The strata are equal parts of the blocks in file order, so each window draws
// on all of the set, however that is sorted.
void Walk::fillWindow() {
  uint64_t Strata = Set->Order.Strata;
  uint64_t Count = Set->Blocks.size();
  Blocks.clear();
  Ends.clear();
  for (uint64_t Stratum = 0; Stratum < Strata; ++Stratum) {
    uint64_t Place = Stratum * Count / Strata;
    Place += Set->Shuffle ? permute(mix(mix(Seed, Epoch), ~Stratum),
                                    windowCount(), Window)
                          : Window;
    if (Place >= (Stratum + 1) * Count / Strata)
      continue;
    Blocks.push_back(Set->Blocks[Place]);
    Ends.push_back((Ends.empty() ? Begin : Ends.back()) + Blocks.back().size());
  }
}

void Walk::nextWindow() {
  if (++Window == windowCount()) {
    Window = 0;
    ++Epoch;
  }
  Begin = Ends.back();
  fillWindow();
}

uint64_t Walk::indexAt(uint64_t Position) {
  if (Set->Order.Strata == 0) {
    Epoch = Position / Set->Size;
    uint64_t Index = Position % Set->Size;
    return Set->Shuffle ? permute(mix(Seed, Epoch), Set->Size, Index) : Index;
  }
  if (Ends.empty() || Position < Begin || Position / Set->Size != Epoch) {
    Epoch = Position / Set->Size;
    Window = 0;
    Begin = Epoch * Set->Size;
    fillWindow();
  }
  while (Position >= Ends.back())
    nextWindow();
  if (Set->Shuffle)
    Position = Begin + permute(mix(mix(Seed, Epoch), Window),
                               Ends.back() - Begin, Position - Begin);
  Member = std::ranges::upper_bound(Ends, Position) - Ends.begin();
  return Blocks[Member].End - (Ends[Member] - Position);
}

uint64_t Walk::sampleAt(uint64_t Position) {
  uint64_t Index = indexAt(Position);
  return Set->select(Index, Set->Shuffle ? std::optional(mix(Seed, ~Epoch))
                                         : std::nullopt);
}

Cursor::Cursor(const Dataset &Set, uint64_t Seed, uint64_t Limit)
    : Set(Set), Seed(Seed), Limit(Limit), Way(Set, Seed) {
  for (const Source *Next : sourcesOf(Set.Columns))
    if (const Shards *Files = Next->shards(); Files && Files->isFetched())
      Supplies.push_back(
          {Files,
           std::make_unique<Lookahead>(std::bind_front(&Shards::load, Files),
                                       Set.AheadBytes),
           {}});
}

std::vector<std::vector<Shards::Piece>>
Cursor::listPieces(const Walk &At, const Shards &Files) const {
  bool ByRange = Set.Order.BlockSamples != 0 && !Set.Resident.contains(&Files);
  Range All = {0, Set.Size};
  std::vector<std::vector<Shards::Piece>> Pieces;
  for (Range Block : Set.Order.Strata == 0 ? std::span(&All, 1) : At.blocks())
    Pieces.push_back(Files.piecesOf(Set.extentOf(Block), ByRange));
  return Pieces;
}

void Cursor::enterWindow(Supply &From) {
  constexpr size_t Horizon = 64;
  const Shards &Files = *From.Files;
  std::vector<Lookahead::Wish> Order;
  auto Announce = [&](const std::vector<std::vector<Shards::Piece>> &Window) {
    for (const std::vector<Shards::Piece> &Block : Window)
      for (const Shards::Piece &Next : Block)
        if (!Files.findRetained(Next))
          Order.push_back(Next.Fetch);
    return Window.size();
  };
  std::vector<std::vector<Shards::Piece>> Needed = listPieces(Way, Files);
  Announce(Needed);
  Walk Later = Way;
  for (size_t Ahead = 0; Ahead < Horizon && Later.windowEnd() < Limit;) {
    Later.nextWindow();
    Ahead += Announce(listPieces(Later, Files));
  }

  From.Held.clear();
  From.Ahead->announce(Order);
  for (const std::vector<Shards::Piece> &Block : Needed)
    for (std::vector<Hold> &Own = From.Held.emplace_back();
         const Shards::Piece &Next : Block) {
      Hold Open = Files.findRetained(Next);
      if (!Open)
        Open = Files.open(Next, From.Ahead->take(Next.Fetch.Wanted));
      if (Set.RetainsBlocks || Set.Resident.contains(&Files))
        Files.retain(Open);
      Own.push_back(std::move(Open));
    }
}

const OpenShard *Cursor::findNear(const Column &Own, uint64_t Sample) const {
  auto From =
      std::ranges::find(Supplies, Own.source().shards(), &Supply::Files);
  if (From == Supplies.end())
    return nullptr;
  return std::ranges::upper_bound(
             From->Held[Way.member()], Sample, {},
             [](const Hold &Open) { return Open->Within.End; })
      ->get();
}

void Cursor::read(uint64_t Position, std::span<std::byte *const> Batches,
                  uint64_t Row) {
  uint64_t Sample = Way.sampleAt(Position);
  if (HeldUntil != Way.windowEnd()) {
    for (Supply &From : Supplies)
      enterWindow(From);
    HeldUntil = Way.windowEnd();
  }
  Draw Random = Set.Augment ? Draw(mix(~Seed, Position)) : std::nullopt;
  for (size_t I = 0; I < Batches.size(); ++I) {
    const Column &Next = Set.Columns[I];
    Next.read(Sample, Batches[I] + Row * Next.sampleBytes(), Random,
              findNear(Next, Sample));
  }
}

} // namespace ingot::runtime
