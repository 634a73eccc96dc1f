#include "runtime/io/data/Order.h"
#include "runtime/io/data/Dataset.h"
#include "runtime/io/store/Store.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace ingot::runtime {
namespace {

std::vector<uint64_t> upTo(uint64_t Count) {
  std::vector<uint64_t> Values(Count);
  std::iota(Values.begin(), Values.end(), 0);
  return Values;
}

std::vector<uint64_t> epoch(uint64_t Size, uint64_t Seed, uint64_t Number) {
  Dataset Set;
  Set.Size = Size;
  Set.Shuffle = true;
  std::vector<uint64_t> Order = upTo(Size);
  for (uint64_t &Sample : Order)
    Sample = Set.sampleAt(Seed, Number * Size + Sample);
  return Order;
}

TEST(Order, EachEpochHasEverySampleOnce) {
  for (uint64_t Size : {1, 2, 3, 17, 255, 256, 257, 1024, 10007}) {
    std::vector<uint64_t> Order = epoch(Size, Size, 3);
    std::ranges::sort(Order);
    EXPECT_EQ(Order, upTo(Size));
  }
}

TEST(Order, DependsOnSeedAndEpoch) {
  EXPECT_NE(epoch(50, 0, 0), epoch(50, 0, 1));
  EXPECT_NE(epoch(50, 0, 0), epoch(50, 1, 0));
  EXPECT_NE(epoch(50, 0, 1), epoch(50, 1, 0));
}

TEST(Order, AllOrdersAreAboutEquallyLikely) {
  std::map<std::vector<uint64_t>, int> Counts;
  for (uint64_t Number = 0; Number < 4800; ++Number)
    ++Counts[epoch(4, 0, Number)];
  EXPECT_EQ(Counts.size(), 24U);
  // Five standard deviations.
  for (const auto &[Order, Count] : Counts)
    EXPECT_NEAR(Count, 200, 70);
}

TEST(Order, ReachesPast32Bits) {
  uint64_t Count = uint64_t{5} << 40;
  uint64_t Most = 0;
  for (uint64_t Index = 0; Index < 100; ++Index)
    Most = std::max(Most, permute(1, Count, Index));
  EXPECT_GT(Most, Count / 2);
  EXPECT_LT(Most, Count);
}

TEST(Order, ScatteredSidesAreFoundInFileOrder) {
  for (uint64_t Rows : {1, 63, 64, 511, 512, 513, 5000}) {
    std::vector<uint64_t> Words(Rows / 64 + 1);
    std::array<std::vector<uint64_t>, 2> Expected;
    for (uint64_t Row = 0; Row < Rows; ++Row) {
      // One stretch is longer than a group of words, and has none.
      uint64_t Held = mix(Rows, Row) % 5 == 0 && Row / 1200 != 1 ? 1 : 0;
      Words[Row / 64] |= Held << Row % 64;
      Expected.at(Held).push_back(Row);
    }
    Sides Split = Sides::ofBits(Words, Rows);
    ASSERT_EQ(Split.countHeld(), Expected[1].size());
    for (bool Held : {false, true})
      for (uint64_t I = 0; I < Expected.at(Held).size(); ++I)
        ASSERT_EQ(Split.select(Held, I), Expected.at(Held)[I]);
  }
}

TEST(Order, NumbersInNamesGoByValue) {
  std::vector<std::string> Names = {
      "",     "0",      "x",       "x-0.npy",
      "x-01", "x-1",    "x-2a",    "x-002b",
      "x-10", "x-10/9", "x-10/11", "x-99999999999999999999999",
      "xa",   "é"};
  for (size_t A = 0; A < Names.size(); ++A)
    for (size_t B = 0; B < Names.size(); ++B)
      EXPECT_EQ(precedes(Names[A], Names[B]), A < B)
          << Names[A] << ' ' << Names[B];
}

} // namespace
} // namespace ingot::runtime
