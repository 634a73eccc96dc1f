#include "test/simulator/libraries/nccl/Collective.h"

#include "test/simulator/libraries/common/Refusal.h"
#include "test/simulator/libraries/driver/Footprint.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ingot::sim {

using Kind = Collective::Kind;
using nccl::Result;

static const char *nameOf(Kind What) {
  constexpr std::array Names = {"ncclAllReduce", "ncclReduceScatter",
                                "ncclAllGather"};
  return Names[static_cast<size_t>(What)];
}

static size_t sizeOf(nccl::Type Element) {
  switch (Element) {
  case nccl::Type::U8:
    return 1;
  case nccl::Type::F32:
    return 4;
  case nccl::Type::I64:
    return 8;
  }
  refuse(Result::InvalidArgument, "type ", static_cast<unsigned>(Element),
         " is invalid or not simulated");
}

template <typename T>
static void addTo(std::byte *Sums, const std::byte *Terms, size_t Bytes) {
  for (size_t I = 0; I < Bytes / sizeof(T); ++I)
    reinterpret_cast<T *>(Sums)[I] += reinterpret_cast<const T *>(Terms)[I];
}

static void addTo(nccl::Type Element, std::byte *Sums, const std::byte *Terms,
                  size_t Bytes) {
  if (Element == nccl::Type::F32)
    addTo<float>(Sums, Terms, Bytes);
  else if (Element == nccl::Type::I64)
    addTo<uint64_t>(Sums, Terms, Bytes);
  else
    addTo<uint8_t>(Sums, Terms, Bytes);
}

/// False if the communicator has been aborted.
static bool agree(Clique &Members, const std::string &Call) {
  auto &Shown = Members.seat(Members.rank()).Call;
  Shown.fill(0);
  Call.copy(Shown.data(), Shown.size() - 1);
  if (!Members.meet())
    return false;
  for (int Other = 0; Other < Members.size(); ++Other)
    if (const auto &Theirs = Members.seat(Other).Call; Theirs != Shown)
      refuse(CUDA_ERROR_LAUNCH_FAILED, "the ranks' collectives differ: rank ",
             Members.rank(), " runs ", Call, ", and rank ", Other, " ",
             Theirs.data());
  return Members.meet();
}

/// The sum of all ranks' sources, or those one after another. Empty if the
/// communicator has been aborted.
static std::vector<std::byte> combine(const Collective &Call, Clique &Members,
                                      const std::byte *Source, size_t Bytes) {
  bool Gathers = Call.What == Kind::AllGather;
  std::vector<std::byte> All(Gathers ? Bytes * Members.size() : Bytes);
  for (size_t Done = 0; Done < Bytes; Done += Seat::WindowBytes) {
    size_t Part = std::min(Seat::WindowBytes, Bytes - Done);
    std::memcpy(Members.seat(Members.rank()).Window.data(), Source + Done,
                Part);
    if (!Members.meet())
      return {};
    for (int Other = 0; Other < Members.size(); ++Other) {
      const std::byte *Theirs = Members.seat(Other).Window.data();
      if (Gathers || Other == 0)
        std::memcpy(&All[Other * Bytes + Done], Theirs, Part);
      else
        addTo(Call.Element, &All[Done], Theirs, Part);
    }
    if (!Members.meet())
      return {};
  }
  return All;
}

/// Buffers may overlap only in NCCL's in-place form, where the smaller is the
/// rank's own part of the larger.
static void checkOverlap(Range Source, Range Target, uint64_t OwnOffset) {
  auto [First, Second] = Source.End - Source.Begin >= Target.End - Target.Begin
                             ? std::pair(Source, Target)
                             : std::pair(Target, Source);
  if (Source.overlaps(Target) && Second.Begin != First.Begin + OwnOffset)
    refuse(Result::InvalidArgument,
           "the source and the target overlap, and not as in place");
}

LibraryWork makeWork(const Collective &Call, std::shared_ptr<Clique> Members) {
  size_t Element = sizeOf(Call.Element);
  size_t Share = Call.Count * Element;
  size_t Whole = Share * Members->size();
  size_t SourceBytes = Call.What == Kind::ReduceScatter ? Whole : Share;
  size_t TargetBytes = Call.What == Kind::AllGather ? Whole : Share;
  size_t Own = Call.What == Kind::AllReduce ? 0 : Share * Members->rank();
  if (Call.Source % Element != 0 || Call.Target % Element != 0)
    refuse(Result::InvalidArgument, "a buffer is misaligned");
  checkOverlap({Call.Source, Call.Source + SourceBytes},
               {Call.Target, Call.Target + TargetBytes}, Own);

  const char *Name = nameOf(Call.What);
  std::string Words =
      concat(Name, " on ", Call.Count, " elements of type ",
             static_cast<unsigned>(Call.Element),
             Call.Captured ? " in a graph" : " outside a graph");
  auto Run = [=, Members = std::move(Members)](DeviceView &Memory) {
    if (Share == 0)
      return;
    ptx::Region Source =
        Memory.access(Call.Source, SourceBytes, false, "the source");
    ptx::Region Target =
        Memory.access(Call.Target, TargetBytes, true, "the target");
    std::vector<std::byte> All, Writers;
    if (agree(*Members, Words))
      All = combine(Call, *Members, Source.Bytes, SourceBytes);
    Collective Counting = Call;
    Counting.Element = nccl::Type::U8;
    if (!All.empty())
      Writers = combine(Counting, *Members,
                        reinterpret_cast<const std::byte *>(Source.Written),
                        SourceBytes);
    // An aborted collective ends with no error, and leaves garbage.
    if (Writers.empty()) {
      std::memset(Target.Bytes, 0xff, TargetBytes);
      std::memset(Target.Written, 1, TargetBytes);
      return;
    }
    // A bucket has gaps. As after a copy, what follows from an unwritten byte
    // faults only when it is read.
    size_t First = Call.What == Kind::ReduceScatter ? Own : 0;
    auto Needed = std::byte(Call.What == Kind::AllGather ? 1 : Members->size());
    std::memcpy(Target.Bytes, &All[First], TargetBytes);
    for (size_t I = 0; I < TargetBytes; ++I)
      Target.Written[I] = Writers[First + I] == Needed ? 1 : 0;
  };
  return {Name, "collectives", "collectives_by_kind", Name, std::move(Run)};
}

} // namespace ingot::sim
