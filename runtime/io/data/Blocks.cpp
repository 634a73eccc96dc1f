#include "runtime/io/data/Blocks.h"

#include "runtime/io/data/Shards.h"

#include <algorithm>
#include <numeric>

namespace ingot::runtime {

/// The sources of \p Set whose files are fetched, less those that stay.
static std::vector<const Shards *> findStreamed(const Dataset *Set) {
  std::vector<const Shards *> Streamed;
  if (Set)
    for (const Source *Next : sourcesOf(Set->Columns))
      if (const Shards *Files = Next->shards();
          Files && Files->isFetched() && !Set->Resident.contains(Files))
        Streamed.push_back(Files);
  return Streamed;
}

static uint64_t bytesOf(std::span<const Shards *const> All) {
  uint64_t Total = 0;
  for (const Shards *Files : All)
    Total += Files->cacheBytes();
  return Total;
}

/// The first sample that starts at \p Place or later.
static uint64_t findIndex(const Dataset &Set, uint64_t Place) {
  uint64_t Low = 0;
  for (uint64_t High = Set.Size; Low < High;)
    if (uint64_t Middle = std::midpoint(Low, High); Set.select(Middle) < Place)
      Low = Middle + 1;
    else
      High = Middle;
  return Low;
}

/// No block crosses files. Those that are read by range skip what lies between
/// runs too.
static void cutBlocks(Dataset &Set) {
  uint64_t Most = Set.Order.BlockSamples;
  std::set<uint64_t> Cuts = {Set.Size};
  for (const Source *Next : sourcesOf(Set.Columns))
    for (uint64_t Start : Next->starts())
      Cuts.insert(findIndex(Set, Start));
  for (const Run &Next : Set.Runs)
    if (Most != 0)
      Cuts.insert(Next.Index);
  Set.Blocks.clear();
  for (uint64_t First = 0; uint64_t End : Cuts) {
    uint64_t Size = End - First;
    uint64_t Parts =
        Most == 0 ? std::min<uint64_t>(Size, 1) : (Size + Most - 1) / Most;
    for (uint64_t I = 0; I < Parts; ++I)
      Set.Blocks.push_back(
          {First + Size * I / Parts, First + Size * (I + 1) / Parts});
    First = End;
  }
}

/// Has \p Set read through \p Room bytes of the cache.
static void stream(Dataset &Set, uint64_t Room) {
  // Step 1 waits for a window, so it is a small part of the set.
  constexpr uint64_t LeastWindows = 20;
  constexpr uint64_t MostWindowBytes = 1 << 30;
  constexpr uint64_t UsualBlockBytes = 1 << 14;
  // A block of windows overlaps the next by up to one window.
  constexpr uint64_t LeastReaches = 16;
  std::vector<const Shards *> Streamed = findStreamed(&Set);
  uint64_t Total = bytesOf(Streamed);
  if (!std::ranges::all_of(Streamed, &Shards::hasRanges)) {
    uint64_t Largest = 1;
    for (const Shards *Files : Streamed)
      Largest += Files->largestBytes();
    Set.Order = {Room * 3 / 4 / Largest, 0};
    Set.AheadBytes = Room / 5;
  } else {
    const Column &First = Set.Columns.front();
    uint64_t SampleBytes =
        std::max<uint64_t>(Total / First.length(), 1) * First.stride();
    uint64_t Window =
        std::min({Total / LeastWindows, Room / 3, MostWindowBytes});
    uint64_t Blocks = std::clamp<uint64_t>(Window / UsualBlockBytes, 32, 256);
    uint64_t Least =
        First.reach() == 1 ? 1 : LeastReaches * First.reach() / First.stride();
    Set.Order.BlockSamples = std::max(Window / Blocks / SampleBytes, Least);
    cutBlocks(Set);
    Set.Order.Strata =
        Window / SampleBytes / (Set.Size / Set.Blocks.size() + 1);
    Set.AheadBytes = Room / 3;
  }
  cutBlocks(Set);
  Set.Order.Strata =
      Set.Shuffle ? std::clamp<uint64_t>(Set.Order.Strata, 1, Set.Blocks.size())
                  : 1;
}

/// Has all of \p Set's files stay, and gives the room that they take.
static uint64_t keepWhole(Dataset &Set, uint64_t Room) {
  std::vector<const Shards *> Streamed = findStreamed(&Set);
  Set.Resident.insert(Streamed.begin(), Streamed.end());
  Set.AheadBytes = Room;
  // Without shuffling, the first step needs only the first file.
  if (!Set.Shuffle && !Streamed.empty()) {
    Set.Order = {1, 0};
    cutBlocks(Set);
  }
  return bytesOf(Streamed);
}

/// What always stays: lone files, and sets as small beside the rest as labels
/// are.
static uint64_t keepSmall(std::span<Dataset *const> Sets, uint64_t Capacity) {
  std::set<const Shards *> Kept;
  for (Dataset *Set : Sets)
    for (const Source *Next : sourcesOf(Set->Columns))
      if (const Shards *Files = Next->shards();
          Files &&
          (!Files->isFetched() || Files->cacheBytes() <= Capacity / 16)) {
        Kept.insert(Files);
        Set->Resident.insert(Files);
      }
  return bytesOf(std::vector(Kept.begin(), Kept.end()));
}

static void planValidation(Dataset &Set, uint64_t &Room) {
  std::vector<const Shards *> Streamed = findStreamed(&Set);
  uint64_t Bytes = bytesOf(Streamed);
  bool HasRanges = std::ranges::all_of(Streamed, &Shards::hasRanges);
  // A holdout of runs is only its own share of the files.
  if (const Column &First = Set.Columns.front(); HasRanges && !Set.Scattered)
    Bytes = static_cast<uint64_t>(__uint128_t{Bytes} * Set.Size *
                                  First.stride() / First.length());
  // It is scored many times, so it stays if it leaves enough for training.
  Set.RetainsBlocks = Bytes <= (HasRanges ? Room * 7 / 10 : Room / 4);
  Room -= Set.RetainsBlocks ? Bytes : 0;
  stream(Set, Room);
}

void planBlocks(Dataset *Training, Dataset *Validation,
                const std::optional<Windowing> &Earlier,
                const std::function<uint64_t()> &Capacity) {
  std::vector<Dataset *> Sets = {Training, Validation};
  std::erase(Sets, nullptr);
  if (!findStreamed(Training).empty() || !findStreamed(Validation).empty()) {
    uint64_t Room = Capacity();
    Room -= std::min(Room, keepSmall(Sets, Room));
    bool Fits = Training && bytesOf(findStreamed(Training)) <= Room;
    if (Training &&
        (Fits || (Training->Shuffle && Earlier && Earlier->Strata == 0))) {
      Room -= std::min(Room, keepWhole(*Training, Room));
      if (Validation)
        Validation->Resident.insert(Training->Resident.begin(),
                                    Training->Resident.end());
    }
    if (Validation && bytesOf(findStreamed(Validation)) <=
                          (findStreamed(Training).empty() ? Room : 0))
      keepWhole(*Validation, Room);
    else if (Validation)
      planValidation(*Validation, Room);
    if (!findStreamed(Training).empty())
      stream(*Training, Room);
  }
  if (Training && Training->Shuffle && Earlier && Earlier != Training->Order) {
    Training->Order = *Earlier;
    cutBlocks(*Training);
    Training->Order.Strata = std::min(Earlier->Strata, Training->Blocks.size());
  }
}

} // namespace ingot::runtime
