#include "runtime/io/data/Prefetcher.h"
#include "test/runtime/Sources.h"

#include <numeric>
#include <set>

using namespace std::string_literals;
using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

std::string llmc(int32_t Magic, int32_t Version, int32_t Count,
                 const std::string &Ids) {
  std::vector<int32_t> Header = {Magic, Version, Count};
  Header.resize(256);
  return bytesOf(Header) + Ids;
}

TEST_F(Sources, TokensReadAlikeInEveryFormat) {
  add("tokens", "ids", abi::I32, {2}, {"x", "y"});
  // The first id is gzip's magic number.
  std::string Short = bytesOf<uint16_t>({0x8b1f, 1, 2, 65535, 4});
  std::string Long = bytesOf<uint32_t>({0x8b1f, 1, 2, 65535, 4});
  for (const std::string &File :
       {Short, gzip(Short), npy("<i4", "(5,)", Long),
        llmc(20240520, 1, 5, Short), llmc(20240801, 7, 5, Long)}) {
    put("ids", File);
    Dataset Set = load().Training;
    EXPECT_THAT(epoch(Set, 0), ElementsAre(0x8b1f, 1, 2, 65535));
    EXPECT_THAT(epoch(Set, 1), ElementsAre(1, 2, 65535, 4));
    EXPECT_THAT(rows(given("y", File)), ElementsAre(0x8b1f, 1, 2, 65535));
  }
  for (const auto &[File, Cause] : std::vector<std::array<std::string, 2>>{
           {Short + "a", "odd number"},
           {Short.substr(0, 4), "2 tokens for training"},
           {llmc(20240520, 1, 6, Short), "truncated"},
           {llmc(20240520, 2, 5, Short), "version 2"},
           {npy("<f4", "(5,)", Long), "one axis of integers"},
           {npy("<u4", "(1,)", "\xff\xff\xff\xff"), "token 0 of"},
           {std::string(300, 'a'), "looks like text"},
           {bytesOf(std::vector<uint32_t>(99, 50256)), "32 or 64 bits"}}) {
    put("ids", File);
    EXPECT_THAT(errorOf([&] { load(); }), mentions("'ids'", Cause));
  }
}

/// Shard S of \p Count holds numbers from 100 * S on, 20 + S of them.
std::vector<int32_t> putShards(int Count) {
  std::vector<int32_t> All;
  for (int Shard = 0; Shard < Count; ++Shard) {
    std::vector<int32_t> Part(20 + Shard);
    std::iota(Part.begin(), Part.end(), 100 * Shard);
    std::string File =
        npy("<i4", fmt::format("({},)", Part.size()), bytesOf(Part));
    put(fmt::format("part-{:02}", Shard), Shard % 5 == 0 ? gzip(File) : File);
    All.insert(All.end(), Part.begin(), Part.end());
  }
  return All;
}

TEST_F(Sources, ShardsAreShuffledAndThenMixedWithinAWindow) {
  std::vector<int32_t> All = putShards(32);
  add("npy", "part-*", abi::I32, {}, {"x"});
  EXPECT_EQ(epoch(load().Training), All);

  Program.mutable_recipe()->set_shuffle(true);
  Program.mutable_recipe()->set_holdout(0.2);
  Splits Data = load();
  std::vector<int32_t> Order = epoch(Data.Training, 0, 3);
  EXPECT_NE(Order.front() / 100, epoch(Data.Training, 0, 4).front() / 100);
  std::map<int, int> Left;
  for (int32_t Value : Order)
    ++Left[Value / 100];
  std::set<int> Begun;
  size_t MostBegun = 0;
  for (int32_t Value : Order) {
    Begun.insert(Value / 100);
    MostBegun = std::max(MostBegun, Begun.size());
    if (--Left[Value / 100] == 0)
      Begun.erase(Value / 100);
  }
  EXPECT_EQ(MostBegun, 2U);

  std::ranges::copy(epoch(*Data.Validation), std::back_inserter(Order));
  std::ranges::sort(Order);
  EXPECT_EQ(Order, All);
}

TEST_F(Sources, WindowsOfTokensStayWithinAShardAndStartAnywhere) {
  putShards(3);
  put("part-short", npy("<i4", "(1,)", "\7\7\0\0"s));
  add("tokens", "part-*", abi::I32, {4}, {"x", "y"});
  Program.mutable_recipe()->set_shuffle(true);
  Dataset Set = load().Training;
  EXPECT_EQ(Set.EpochSize, 4U + 5 + 5);
  std::set<int32_t> Starts;
  for (uint64_t Number = 0; Number < 40; ++Number) {
    std::vector<int32_t> X = epoch(Set, 0, Number), Y = epoch(Set, 1, Number);
    for (size_t At = 0; At < X.size(); At += 4) {
      Starts.insert(X[At]);
      ASSERT_EQ(Y[At + 3], X[At] + 4);
    }
  }
  EXPECT_EQ(Starts.size(), 16U + 17 + 18);
}

TEST_F(Sources, ShardsThatShouldPairUpMustBeEquallyLong) {
  add("npy", "x-*", abi::U8, {}, {"x"});
  add("npy", "y-*", abi::U8, {}, {"y"});
  for (const char *Name : {"x-0", "y-1"})
    put(Name, npy("|u1", "(1,)", "a"));
  for (const char *Name : {"x-1", "y-0"})
    put(Name, npy("|u1", "(2,)", "ab"));
  EXPECT_THAT(errorOf([&] { load(); }), mentions("'x-0' and 'y-0'", "1 and 2"));
}

/// Gives each sample's number, slowly and unevenly, and fails at 90 and 91.
struct Slow final : Source {
  explicit Slow(unsigned Count) {
    Starts.push_back(100);
    Threads = Count;
  }
  void read(size_t, uint64_t Sample, Draw, std::byte *To) const override {
    std::this_thread::sleep_for(
        std::chrono::microseconds(600 - Sample % 3 * 200));
    if (Sample == 90 || Sample == 91)
      throw Error("sample {}", Sample);
    *To = static_cast<std::byte>(Sample);
    ByOthers += std::this_thread::get_id() != Maker;
  }
  std::string describe(size_t, uint64_t) const override { return ""; }
  uint64_t fingerprint(size_t) const override { return 0; }

  std::thread::id Maker = std::this_thread::get_id();
  mutable std::atomic<int> ByOthers = 0;
};

TEST_F(Sources, PrefetchKeepsTheOrderAndFailsOnlyAtTheFaultyBatch) {
  abi::Tensor &Input = addTensor(Program, "x", abi::ROLE_INPUT, abi::U8, {2});
  for (unsigned Threads : {0, 1, 5}) {
    auto From = std::make_shared<Slow>(Threads);
    Dataset Set;
    Set.Columns.emplace_back(From, 0, Input);
    Set.Size = 100;
    Prefetcher Ahead(Set, {0, /*Batch=*/4, /*ShareStart=*/2, /*Share=*/2, 100});
    std::vector<uint8_t> Arena(Input.slice().offset() + 2);
    auto Fetch = [&](uint64_t First) {
      Ahead.fetch(First, 2, 2, reinterpret_cast<std::byte *>(Arena.data()));
      return std::vector(Arena.end() - 2, Arena.end());
    };
    for (uint64_t First = 6; First < 90; First += 4)
      ASSERT_THAT(Fetch(First), ElementsAre(First, First + 1));
    EXPECT_EQ(errorOf([&] { Fetch(90); }), "sample 90");
    EXPECT_GT(From->ByOthers, 0);
  }
}

} // namespace
} // namespace ingot::runtime::test
