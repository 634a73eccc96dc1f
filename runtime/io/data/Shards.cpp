#include "runtime/io/data/Shards.h"

#include "runtime/io/data/Order.h"
#include "runtime/io/tables/Table.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"

#include <algorithm>

namespace ingot::runtime {

std::string nameAll(std::span<const Object> Files) {
  if (Files.size() == 1)
    return Files.front().Name;
  return fmt::format("{}' to '{}", Files.front().Name, Files.back().Name);
}

Shards::Shards(std::vector<Object> All, Lookahead::Loader Load, Viewer View,
               PartViewer ViewPart)
    : Files(std::move(All)), Load(std::move(Load)), View(std::move(View)),
      ViewPart(std::move(ViewPart)), Checked(Files.size()) {
  Path = nameAll(Files);
}

const std::vector<std::string> &Shards::heads() const {
  std::call_once(HeadsRead, [&] { Heads = readHeads(Files, HeadBytes); });
  return Heads;
}

void Shards::addNext(SharedBytes Loaded) {
  // A process may have about 65,000 mappings.
  constexpr size_t MostKept = 1 << 13;
  size_t File = Entries.size();
  Entry &New = Entries.emplace_back();
  New.Bytes = Loaded.Bytes.size();
  auto Open = std::make_shared<OpenShard>(View(Files[File], std::move(Loaded)));
  for (const std::unique_ptr<Samples> &Result : Open->Results)
    Result->check();
  Checked[File] = true;
  ResultCount = Open->Results.size();
  HasTables = Open->Cells != nullptr;
  Open->Within = {length(), length() + Open->Within.size()};
  Starts.push_back(Open->Within.End);
  if (Files.size() == 1 || (!Files[File].Remote && File < MostKept))
    New.Kept = std::move(Open);
  Threads = isFetched() ? 1 : 0;
  IsUnseen = isFetched() && ViewPart;
}

void Shards::addNextUnseen(const Array &Header, bool IsAsStored) {
  constexpr uint64_t Most = uint64_t{1} << 62;
  const Object &File = Files[Entries.size()];
  uint64_t Length = Header.Shape.front();
  if (Length > Most - length())
    throw Error("'{}' is damaged: its header promises {} samples", File.Name,
                Length);
  Entry &New = Entries.emplace_back();
  New.Bytes = Header.HeaderBytes + Length * Header.rowBytes();
  if (IsAsStored && File.HasRanges &&
      (!Header.FortranOrder || Header.Shape.size() == 1))
    New.Header = Header;
  Starts.push_back(length() + Length);
  Threads = 1;
  IsUnseen = true;
}

std::vector<ShardMark> Shards::marks() const {
  std::vector<ShardMark> All;
  All.reserve(Files.size());
  for (size_t I = 0; I < Files.size(); ++I)
    All.push_back({mix(Files[I].Size, hashOf(heads()[I])),
                   hashOf(Files[I].Name), hashOf(Files[I].Version)});
  return All;
}

bool Shards::hasRanges() const {
  return std::ranges::all_of(
      Entries, [](const Entry &Each) { return Each.Header.has_value(); });
}

uint64_t Shards::cacheBytes() const {
  uint64_t Total = 0;
  for (const Entry &Each : Entries)
    Total += Each.Bytes;
  return Files.front().Remote ? Total : 0;
}

uint64_t Shards::largestBytes() const {
  return std::ranges::max_element(Entries, {}, &Entry::Bytes)->Bytes;
}

size_t Shards::fileAt(uint64_t Sample) const {
  return std::ranges::upper_bound(Starts, Sample) - Starts.begin() - 1;
}

std::vector<Shards::Piece> Shards::piecesOf(Range Samples, bool ByRange) const {
  std::vector<Piece> Pieces;
  for (uint64_t At = Samples.First; At < std::min(Samples.End, length());) {
    size_t File = fileAt(At);
    Range Whole = {Starts[File], Starts[File + 1]};
    Range Part = {At, std::min(Samples.End, Whole.End)};
    Piece &New = Pieces.emplace_back(
        Piece{File, Whole, {Files[File], Entries[File].Bytes}});
    if (const std::optional<Array> &Header = Entries[File].Header;
        Header && ByRange && Part != Whole) {
      New.Within = Part;
      New.Fetch.Bytes = Part.size() * Header->rowBytes();
      uint64_t Start =
          Header->HeaderBytes + (At - Whole.First) * Header->rowBytes();
      New.Fetch.Wanted.Part = {Start, Start + New.Fetch.Bytes};
    }
    At = Whole.End;
  }
  return Pieces;
}

Hold Shards::open(const Piece &Wanted, SharedBytes Loaded) const {
  const Object &File = Wanted.Fetch.Wanted;
  std::shared_ptr<OpenShard> Open;
  if (const std::optional<Array> &Header = Entries[Wanted.File].Header;
      Header && File.Part) {
    Array Part = *Header;
    Part.Shape.front() = static_cast<int64_t>(Wanted.Within.size());
    Part.Skipped = Wanted.Within.First - Starts[Wanted.File];
    Part.Elements = std::move(Loaded);
    Open = std::make_shared<OpenShard>(ViewPart(Part));
  } else {
    Open = std::make_shared<OpenShard>(View(File, std::move(Loaded)));
  }
  if (Open->Within.size() != Wanted.Within.size())
    throw ChangedError(
        "'{}' has changed during the run: it had {} samples, and has {}",
        File.Name, Wanted.Within.size(), Open->Within.size());
  Open->Within = Wanted.Within;

  std::unique_lock Lock(Mutex);
  if (Checked[Wanted.File])
    return Open;
  Lock.unlock();
  for (const std::unique_ptr<Samples> &Result : Open->Results)
    Result->check();
  Lock.lock();
  if (!File.Part)
    Checked[Wanted.File] = true;
  return Open;
}

void Shards::retain(const Hold &Open) const {
  std::scoped_lock Lock(Mutex);
  Retained.emplace(Open->Within, Open);
}

Hold Shards::findRetained(const Piece &Wanted) const {
  std::scoped_lock Lock(Mutex);
  auto Found = Retained.find(Wanted.Within);
  return Found == Retained.end() ? Entries[Wanted.File].Kept : Found->second;
}

Hold Shards::openAround(uint64_t Sample) const {
  constexpr uint64_t UsualBytes = 1 << 22;
  size_t File = fileAt(Sample);
  uint64_t FileEnd = Starts[File + 1];
  std::unique_lock Lock(Mutex);
  if (Recent && Recent->Within.contains(Sample) &&
      std::min(Sample + Reach, FileEnd) <= Recent->Within.End)
    return Recent;
  Recent.reset();
  Lock.unlock();

  uint64_t Usual =
      UsualBytes / (Entries[File].Bytes / (FileEnd - Starts[File]) + 1);
  Piece Wanted = piecesOf({Sample, std::min(Sample + Reach + Usual, FileEnd)},
                          /*ByRange=*/true)
                     .front();
  Hold Open = findRetained(Wanted);
  if (!Open)
    Open = open(Wanted, load(Wanted.Fetch.Wanted));
  Lock.lock();
  return Recent = Open;
}

template <typename Function>
auto Shards::visit(uint64_t Sample, Function Use) const {
  if (const Hold &Kept = Entries[fileAt(Sample)].Kept)
    return Use(*Kept, Sample - Kept->Within.First);
  Hold Open = openAround(Sample);
  return Use(*Open, Sample - Open->Within.First);
}

void Shards::forEachOpen(
    Range Samples,
    const std::function<void(const OpenShard &, Range)> &Use) const {
  while (Samples.size() != 0)
    visit(Samples.First, [&](const OpenShard &Open, uint64_t At) {
      uint64_t Count = std::min(Samples.size(), Open.Within.size() - At);
      Use(Open, {At, At + Count});
      Samples.First += Count;
    });
}

/// In Fortran's order, rows have no bytes of their own.
static SharedBytes bytesOf(const Array &Whole, Range Rows) {
  if (Whole.FortranOrder && Whole.Shape.size() > 1)
    return Whole.Elements;
  return Whole.Elements.part(Rows.First * Whole.rowBytes(),
                             Rows.size() * Whole.rowBytes());
}

void Shards::evict(Range Samples) const {
  if (isFetched())
    return;
  forEachOpen(Samples, [](const OpenShard &Open, Range Rows) {
    SharedBytes Done =
        Open.Elements
            ? bytesOf(*Open.Elements, Rows)
            : Open.Cells->Content.part(Rows.First * Open.Cells->rowBytes(),
                                       Rows.size() * Open.Cells->rowBytes());
    Done.evict(Done.Bytes);
  });
}

void Shards::read(size_t Result, uint64_t Sample, Draw, std::byte *To) const {
  visit(Sample, [&](const OpenShard &Open, uint64_t At) {
    Open.Results[Result]->read(At, To);
  });
}

std::string Shards::describe(size_t Result, uint64_t Sample) const {
  return visit(Sample, [&](const OpenShard &Open, uint64_t At) {
    return Open.Results[Result]->describe(At);
  });
}

void Shards::hash(size_t Result, uint64_t First,
                  std::span<uint64_t> Keys) const {
  forEachOpen({First, First + Keys.size()},
              [&](const OpenShard &Open, Range Rows) {
                Open.Results[Result]->hash(Rows.First, Keys.first(Rows.size()));
                Keys = Keys.subspan(Rows.size());
              });
}

bool Shards::isBlank(uint64_t Sample) const {
  return HasTables && visit(Sample, [](const OpenShard &Open, uint64_t At) {
           return (Open.Cells->tagOf(At) & BlankRow) != 0;
         });
}

std::vector<uint64_t> Shards::gaps() const {
  std::vector<uint64_t> Rows;
  if (HasTables)
    forEachOpen({0, length()}, [&](const OpenShard &Open, Range) {
      for (uint64_t At = 0; At < Open.Within.size(); ++At)
        if ((Open.Cells->tagOf(At) & AfterGap) != 0)
          Rows.push_back(Open.Within.First + At);
    });
  return Rows;
}

void Shards::watch() const {
  // Tables and text are read from copies.
  if (ViewPart)
    checkNotRewritten(Files[Watched++ % Files.size()]);
}

/// A hash of some rows of an array; beyond \p Budget bytes, of only evenly
/// spread stretches.
static uint64_t hashRows(const Array &Whole, Range Rows, uint64_t Budget) {
  constexpr uint64_t Stretch = 1 << 16;
  SharedBytes Part = bytesOf(Whole, Rows);
  uint64_t Size = Part.Bytes.size();
  uint64_t Gap = std::max(Stretch, Size / (Budget / Stretch + 1));
  Hasher Hash;
  PageReleaser Pages(Part);
  for (uint64_t At = 0; At < Size; At += Gap) {
    Hash.add(Part.Bytes.subspan(At, std::min(Stretch, Size - At)));
    Pages.reach(At);
  }
  return mix(Hash.digest(), Whole.rowBytes());
}

Stamp Shards::stamp(Range Samples) const {
  constexpr uint64_t MostBytes = 1 << 30;
  if (HasTables)
    return stampByKeys(Samples, ResultCount);
  Stamp Own = {Samples.size()};
  std::vector<ShardMark> Marks = marks();
  std::vector<Piece> Pieces = piecesOf(Samples, /*ByRange=*/false);
  for (const Piece &Next : Pieces) {
    Range Rows = {std::max(Samples.First, Next.Within.First) -
                      Next.Within.First,
                  std::min(Samples.End, Next.Within.End) - Next.Within.First};
    const ShardMark &Mark = Marks[Next.File];
    Own.Outline = mix(Own.Outline + Rows.First, Mark.Head);
    if (IsUnseen) {
      Own.Place = mix(Own.Place, Mark.Place);
      Own.Detail = mix(Own.Detail + Rows.First, Mark.Version);
      continue;
    }
    visit(Next.Within.First, [&](const OpenShard &Open, uint64_t) {
      if (Open.Elements)
        Own.Detail = mix(Own.Detail, hashRows(*Open.Elements, Rows,
                                              MostBytes / Pieces.size()));
    });
  }
  return Own;
}

} // namespace ingot::runtime
