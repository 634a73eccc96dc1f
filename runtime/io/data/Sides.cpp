#include "runtime/io/data/Sides.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ingot::runtime {

Sides Sides::ofRanges(const std::vector<Range> &Held) {
  Sides Made;
  for (Range Next : Held)
    if (!Made.Held.empty() && Made.Held.back().End == Next.First)
      Made.Held.back().End = Next.End;
    else if (Next.size() != 0)
      Made.Held.push_back(Next);
  return Made;
}

Sides Sides::ofBits(std::vector<uint64_t> Words, uint64_t Length) {
  Sides Made;
  Made.Words = std::move(Words);
  Made.Words.resize((Length / 64 / GroupWords + 1) * GroupWords);
  Made.Counts = {0};
  for (size_t Word = 0; Word < Made.Words.size(); ++Word) {
    if (Word % GroupWords == 0)
      Made.Counts.push_back(Made.Counts.back());
    Made.Counts.back() += std::popcount(Made.Words[Word]);
  }
  return Made;
}

bool Sides::isInRanges(uint64_t Place) const {
  auto Next = std::ranges::upper_bound(Held, Place, {}, &Range::End);
  return Next != Held.end() && Next->contains(Place);
}

uint64_t Sides::countHeld() const {
  if (isScattered())
    return Counts.back();
  uint64_t Count = 0;
  for (Range Next : Held)
    Count += Next.size();
  return Count;
}

uint64_t Sides::select(bool OfHeld, uint64_t Index) const {
  auto Before = [&](uint64_t Group) {
    return OfHeld ? Counts[Group] : Group * GroupWords * 64 - Counts[Group];
  };
  uint64_t Group = 0;
  for (uint64_t Left = Counts.size() - 1; Left > 1; Left -= Left / 2)
    Group += Before(Group + Left / 2) <= Index ? Left / 2 : 0;
  Index -= Before(Group);
  for (uint64_t Word = Group * GroupWords;; ++Word) {
    uint64_t Bits = OfHeld ? Words[Word] : ~Words[Word];
    if (uint64_t Count = std::popcount(Bits); Index >= Count) {
      Index -= Count;
      continue;
    }
    for (; Index != 0; --Index)
      Bits &= Bits - 1;
    return Word * 64 + std::countr_zero(Bits);
  }
}

std::vector<Range> Sides::ranges(bool OfHeld, uint64_t Length) const {
  if (OfHeld)
    return Held;
  std::vector<Range> Rest = {{0, Length}};
  for (Range Next : Held) {
    Rest.back().End = Next.First;
    Rest.push_back({Next.End, Length});
  }
  std::erase_if(Rest, [](Range Next) { return Next.size() == 0; });
  return Rest;
}

} // namespace ingot::runtime
