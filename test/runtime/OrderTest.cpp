#include "runtime/io/data/Order.h"
#include "runtime/io/data/Dataset.h"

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

TEST(Order, HoldoutPartitionsTheRowsInFileOrder) {
  for (uint64_t Rows = 2; Rows < 50; ++Rows)
    for (uint64_t Held = 1; Held < Rows; ++Held) {
      Holdout Split(Rows, Held);
      std::vector<uint64_t> All = upTo(Rows);
      for (uint64_t &I : All)
        I = I < Held ? Split.heldRow(I) : Split.keptRow(I - Held);
      ASSERT_TRUE(std::is_sorted(All.begin(), All.begin() + Held));
      ASSERT_TRUE(std::is_sorted(All.begin() + Held, All.end()));
      std::ranges::sort(All);
      ASSERT_EQ(All, upTo(Rows));
    }
}

TEST(Order, HoldoutHasNoPeriod) {
  Holdout Split(10000, 1000);
  std::array<int, 10> ByLastDigit{};
  for (uint64_t I = 0; I < 1000; ++I)
    ++ByLastDigit.at(Split.heldRow(I) % 10);
  for (int Count : ByLastDigit)
    EXPECT_NEAR(Count, 100, 48);
}

} // namespace
} // namespace ingot::runtime
