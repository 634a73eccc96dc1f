#include "runtime/io/data/Prefetcher.h"
#include "test/runtime/Sources.h"

#include <fstream>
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
  add("tokens", "ids", abi::I32, {2}, {"x", "y"})
      .mutable_tokens()
      ->set_dtype("u16");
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
           {Short + "a", "no whole number of u16"},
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

TEST_F(Sources, TheTypeOfRawTokensIsNeverGuessed) {
  abi::Reader::Tokens &Stated =
      *add("tokens", "ids", abi::I32, {2}, {"x", "y"}).mutable_tokens();
  for (const auto &[Type, Offset, File] :
       std::vector<std::tuple<const char *, int, std::string>>{
           {"u8", 0, "\1\2\3\4\1"},
           {"u16", 8, bytesOf<uint16_t>({5, 0, 0, 0, 1, 2, 3, 4, 1})},
           {"u32", 0, bytesOf<uint32_t>({1, 2, 3, 4, 1})},
           {"i64", 3, "abc" + bytesOf<int64_t>({1, 2, 3, 4, 1})}}) {
    put("ids", File);
    Stated.Clear();
    EXPECT_THAT(errorOf([&] { load(); }),
                mentions("'ids' has no header", "dtype = ", "offset"));
    Stated.set_dtype(Type);
    Stated.set_offset(Offset);
    EXPECT_THAT(epoch(load().Training), ElementsAre(1, 2, 3, 4));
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

TEST_F(Sources, LocalShardsAreSplitAndShuffledAsOneFileIs) {
  std::vector<int32_t> All = putShards(32);
  put("whole", npy("<i4", fmt::format("({},)", All.size()), bytesOf(All)));
  abi::Reader &Reader = add("npy", "part-*", abi::I32, {}, {"x"});
  EXPECT_EQ(epoch(load().Training), All);

  Program.mutable_recipe()->set_shuffle(true);
  holdOut(0.2);
  Splits Parts = load();
  Reader.mutable_path()->set_text("whole");
  Splits Whole = load();
  std::vector<int32_t> Order = epoch(Parts.Training, 0, 3);
  EXPECT_EQ(Order, epoch(Whole.Training, 0, 3));
  EXPECT_EQ(epoch(*Parts.Validation), epoch(*Whole.Validation));
  std::ranges::copy(epoch(*Parts.Validation), std::back_inserter(Order));
  std::ranges::sort(Order);
  EXPECT_EQ(Order, All);
}

TEST_F(Sources, EachWindowOfBlocksDrawsOnAllOfTheSet) {
  std::vector<int32_t> All = putShards(32);
  add("npy", "part-*", abi::I32, {}, {"x"});
  Program.mutable_recipe()->set_shuffle(true);
  for (Windowing Order :
       {Windowing{8, 0}, Windowing{64, 3}, Windowing{1, 1000}}) {
    Dataset Set = load({}, {{}, Order}).Training;
    ASSERT_EQ(Set.Order, Order);
    std::vector<int32_t> Seen = epoch(Set, 0, 2);
    EXPECT_NE(Seen, epoch(Set, 0, 3));
    std::set<int32_t> Quarters;
    for (int32_t Value : std::span(Seen).first(40))
      Quarters.insert(Value / 800);
    EXPECT_EQ(Quarters.size() == 4, Order.Strata != 1);
    std::ranges::sort(Seen);
    EXPECT_EQ(Seen, All);
  }
}

TEST_F(Sources, AnEpochSeesEachTokenOnceButForLessThanAWindowOfAFile) {
  putShards(3);
  put("part-short", npy("<i4", "(1,)", "\7\7\0\0"s));
  add("tokens", "part-*", abi::I32, {4}, {"x", "y"});
  Program.mutable_recipe()->set_shuffle(true);
  Dataset Set = load().Training;
  EXPECT_EQ(Set.Size, 4U + 5 + 5);
  std::set<int32_t> Ever;
  for (uint64_t Number = 0; Number < 40; ++Number) {
    std::vector<int32_t> X = epoch(Set, 0, Number), Y = epoch(Set, 1, Number);
    for (size_t At = 0; At < X.size(); At += 4)
      ASSERT_EQ(Y[At + 3], X[At] + 4);
    ASSERT_EQ(std::set(X.begin(), X.end()).size(), X.size());
    Ever.insert(X.begin(), X.end());
  }
  EXPECT_EQ(Ever.size(), 19U + 20 + 21);
}

TEST_F(Sources, UnpaddedNumbersAndBracketsInPathsWork) {
  std::string Labels;
  for (char Shard = 0; Shard < 12; ++Shard) {
    put(fmt::format("data [2024]/x-{:d}.npy", Shard),
        npy("|u1", "(1,)", {Shard}));
    Labels += Shard;
  }
  add("npy", "data [2024]/x-[0-9]*.npy", abi::U8, {}, {"x"});
  EXPECT_EQ(bytesOf(epoch<char>(load().Training)), Labels);
}

TEST_F(Sources, AGlobLeavesOutTheOtherBlocksFiles) {
  for (const char *Name : {"a", "b", "v"})
    put(fmt::format("part-{}", Name), npy("|u1", "(1,)", Name));
  abi::Reader &Training = add("npy", "", abi::U8, {}, {"x"});
  abi::Reader &Validation = *Program.add_validation_data() = Training;
  auto Read = [&](const char *Own, const char *Held) {
    Training.mutable_path()->set_text(Own);
    Validation.mutable_path()->set_text(Held);
    Splits Data = load();
    return bytesOf(epoch<char>(Data.Training)) + "|" +
           bytesOf(epoch<char>(*Data.Validation));
  };
  EXPECT_EQ(Read("part-*", "./part-v"), "ab|v");
  EXPECT_EQ(Read("part-*", "part-[bv]"), "a|bv");
  EXPECT_EQ(Read("part-a", "part-*"), "a|bv");
  EXPECT_EQ(Read("part-a", "./part-a"), "a|a");
  EXPECT_THAT(errorOf([&] { Read("part-[ab]", "part-*"); }),
              mentions("no training data", "'part-a'"));
}

TEST_F(Sources, AnArrayThatIsRewrittenStopsTheRunAndOneThatIsMovedDoesNot) {
  put("x", npy("|u1", "(2,)", "ab"));
  add("npy", "x", abi::U8, {}, {"x"});
  Dataset Set = load().Training;
  std::filesystem::rename("x", "moved");
  put("x", "another file");
  Set.Columns[0].source().watch();
  std::filesystem::rename("moved", "x");
  std::ofstream("x", std::ios::in) << npy("|u1", "(2,)", "ba");
  EXPECT_THAT(errorOf([&] { Set.Columns[0].source().watch(); }),
              mentions("'x' changed", "--data-changed"));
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
  void hash(size_t, uint64_t, std::span<uint64_t>) const override {}
  Stamp stamp(Range) const override { return {}; }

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
