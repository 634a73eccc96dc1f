#include "test/simulator/libraries/driver/Footprint.h"

#include <algorithm>
#include <bit>

namespace ingot::sim {

static void append(std::vector<Range> &Ranges, Range New) {
  if (!Ranges.empty() && Ranges.back().Begin <= New.Begin &&
      New.Begin <= Ranges.back().End)
    Ranges.back().End = std::max(Ranges.back().End, New.End);
  else
    Ranges.push_back(New);
}

static std::optional<uint64_t> firstShared(const std::vector<Range> &A,
                                           const std::vector<Range> &B) {
  for (auto I = A.begin(), J = B.begin(); I != A.end() && J != B.end();) {
    if (I->overlaps(*J))
      return std::max(I->Begin, J->Begin);
    ++(I->End <= J->Begin ? I : J);
  }
  return std::nullopt;
}

void Footprint::add(uint64_t Address, uint64_t Size, bool Stores) {
  if (Size != 0)
    append(Stores ? Writes : Reads, {Address, Address + Size});
}

void Footprint::normalize() {
  for (std::vector<Range> *Ranges : {&Reads, &Writes}) {
    std::sort(Ranges->begin(), Ranges->end(),
              [](Range A, Range B) { return A.Begin < B.Begin; });
    std::vector<Range> Merged;
    for (Range R : *Ranges)
      append(Merged, R);
    *Ranges = std::move(Merged);
  }
}

uint64_t Footprint::countBytes() const {
  uint64_t Bytes = 0;
  for (const std::vector<Range> *Ranges : {&Reads, &Writes})
    for (Range R : *Ranges)
      Bytes += R.End - R.Begin;
  return Bytes;
}

std::optional<uint64_t> Footprint::conflict(const Footprint &Other) const {
  if (auto Byte = firstShared(Writes, Other.Writes))
    return Byte;
  if (auto Byte = firstShared(Writes, Other.Reads))
    return Byte;
  return firstShared(Reads, Other.Writes);
}

static void addRuns(uint64_t Address, uint64_t Mask, bool Stores,
                    Footprint &Result) {
  while (Mask != 0) {
    int First = std::countr_zero(Mask);
    int End = First + std::countr_one(Mask >> First);
    Result.add(Address + First, End - First, Stores);
    Mask = End == 64 ? 0 : Mask >> End << End;
  }
}

void AccessLog::addTo(Footprint &Result) const {
  for (const auto &[Number, Bits] : Pages)
    for (bool Stores : {false, true})
      for (size_t Word = 0; Word < Bits[Stores].size(); ++Word)
        addRuns(Number * PageBytes + Word * 64, Bits[Stores][Word], Stores,
                Result);
}

} // namespace ingot::sim
