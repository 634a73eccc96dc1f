#include "runtime/io/data/SampleTrace.h"

#include "runtime/io/data/Order.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ingot::runtime {

static constexpr std::string_view Digits = "0123456789abcdef";

void LeastKeys::insert(uint64_t Key) {
  ++Keys[Key];
  if (Keys.size() <= Count)
    return;
  Keys.erase(std::prev(Keys.end()));
  Limit = Keys.rbegin()->first;
}

/// The digit that holds a key's bit, and that bit.
static std::pair<size_t, size_t> locate(uint64_t Key, size_t DigitCount) {
  uint64_t Bit = mix(DigitCount, Key) % (4 * DigitCount);
  return {Bit / 4, 1 << Bit % 4};
}

SampleTrace SampleTrace::Maker::finish(bool MayRecur) const {
  uint64_t Count = 0;
  for (auto [Key, Times] : Widest.Keys)
    Count += Times;
  SampleTrace Made;
  Made.IsDistinct = !MayRecur && 10 * Widest.Keys.size() >= 9 * Count;
  const LeastKeys &Chosen = Made.IsDistinct ? Widest : Whole;
  Made.Limit = Chosen.Limit;
  Made.Bits.assign(4 * Chosen.Keys.size(), '0');
  for (auto [Key, Times] : Chosen.Keys) {
    auto [Digit, Bit] = locate(Key, Made.Bits.size());
    Made.Bits[Digit] = Digits[Digits.find(Made.Bits[Digit]) | Bit];
  }
  return Made;
}

double SampleTrace::Search::shareFound() const {
  if (Sought.Bits.empty() || Met.Keys.empty())
    return 0;
  double Chance = 0;
  for (char Digit : Sought.Bits)
    Chance += std::popcount(Digits.find(Digit) & 15) /
              (4 * static_cast<double>(Sought.Bits.size()));
  double Found = 0;
  for (auto [Key, Times] : Met.Keys) {
    auto [Digit, Bit] = locate(Key, Sought.Bits.size());
    Found += (Digits.find(Sought.Bits[Digit]) & Bit) != 0 ? 1 : 0;
  }
  // Chernoff's bound on so many by chance must be under one in a million.
  auto Count = static_cast<double>(Met.Keys.size());
  double Share = Found / Count;
  if (Share <= Chance)
    return 0;
  double Surprise = Found * std::log(Share / Chance);
  if (Share < 1)
    Surprise += (Count - Found) * std::log((1 - Share) / (1 - Chance));
  return Surprise > std::log(1e6) ? Share : 0;
}

} // namespace ingot::runtime
