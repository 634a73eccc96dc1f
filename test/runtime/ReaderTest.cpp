#include "runtime/trainer/options/Options.h"
#include "test/runtime/Sources.h"

#include <cmath>
#include <numeric>
#include <random>
#include <set>

using namespace std::string_literals;
using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

class Reading : public Sources {
protected:
  /// A program that reads "file" into each of \p Inputs.
  void declare(const std::string &Kind, abi::ElementType Type,
               std::vector<int64_t> Shape,
               const std::vector<std::string> &Inputs = {"x"}) {
    Program = emptyProgram();
    Program.mutable_recipe()->set_batch(1);
    Shape.insert(Shape.begin(), 1);
    for (const std::string &Input : Inputs)
      if (!Input.empty())
        addTensor(Program, Input, abi::ROLE_INPUT, Type, Shape);
    setReader(*Program.add_train_data(), Kind, Inputs, "file");
  }

  Splits load(const std::string &Content) {
    put("file", Content);
    return Sources::load();
  }

  std::string refusal(const std::string &Content) {
    return errorOf([&] { load(Content); });
  }

  template <typename T = int32_t>
  std::vector<T> read(const std::string &File) {
    return epoch<T>(load(File).Training);
  }
};

TEST_F(Reading, EveryNpyLayoutGivesTheSameSamples) {
  // Samples are longer than the buffer that they are gathered in.
  constexpr int N = 3, J = 2, K = 150;
  declare("npy", abi::I32, {J, K});
  std::vector<int32_t> Expected(N * J * K);
  std::iota(Expected.begin(), Expected.end(), -5);
  for (int Version : {1, 2, 3})
    for (bool Fortran : {false, true})
      for (bool Big : {false, true}) {
        std::vector<uint16_t> Stored(Expected.size());
        for (int I = 0; I < N * J * K; ++I)
          Stored[Fortran ? I / (J * K) + N * (I / K % J + J * (I % K)) : I] =
              Big ? __builtin_bswap16(Expected[I]) : Expected[I];
        std::string File = npy(Big ? ">i2" : "<i2", "(3, 2, 150)",
                               bytesOf(Stored), Fortran, Version);
        EXPECT_EQ(read(File), Expected);
        EXPECT_EQ(read(gzip(File)), Expected);
      }
}

TEST_F(Reading, NpyHeadersOfOtherWriters) {
  declare("npy", abi::I32, {});
  EXPECT_THAT(
      read(npyWithHeader(
          R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "\1\2")),
      ElementsAre(1, 2));
}

TEST_F(Reading, IdxIsBigEndian) {
  declare("idx", abi::I32, {2});
  EXPECT_THAT(read(idx(0x0b, {1, 2}, "\1\2\xff\xfe")), ElementsAre(258, -2));
  EXPECT_THAT(read(idx(0x0d, {1, 2}, "\x40\0\0\0\xc1\0\0\0"s)),
              ElementsAre(2, -8));
}

TEST_F(Reading, GzipMembersJoinAndDamageShows) {
  declare("idx", abi::U8, {});
  std::string File = idx(0x08, {100000}, std::string(100000, '\7'));
  std::string Packed = gzip(File.substr(0, 90000)) + gzip(File.substr(90000));
  EXPECT_EQ(read<char>(Packed + "\0\0"s), std::vector<char>(100000, 7));
  EXPECT_THAT(refusal(Packed + "junk"), mentions("'file' is damaged"));
  Packed[Packed.size() - 6] ^= 1;
  EXPECT_THAT(refusal(Packed), mentions("'file' is damaged"));
}

TEST_F(Reading, ConvertsOnlyWhenNothingIsLost) {
  auto Pair = []<typename T>(const char *Type, T Second) {
    return npy(Type, "(2,)", bytesOf<T>({1, Second}));
  };
  declare("npy", abi::I32, {});
  EXPECT_THAT(read(Pair("<f8", -3.0)), ElementsAre(1, -3));
  EXPECT_THAT(refusal(Pair("<f4", 2.5F)),
              mentions("sample 1 of 'file'", "2.5", "'x'", "i32"));
  EXPECT_THAT(refusal(Pair("<f4", NAN)), mentions("nan"));
  EXPECT_THAT(refusal(Pair("<f4", 0x1p31F)), mentions("sample 1"));
  EXPECT_THAT(refusal(Pair("<u4", 1U << 31)), mentions("2147483648"));
  declare("npy", abi::U8, {});
  EXPECT_THAT(refusal(Pair("|i1", int8_t{-1})), mentions("value -1"));
  declare("npy", abi::BOOL, {});
  EXPECT_THAT(read<uint8_t>(Pair("|b1", uint8_t{9})), ElementsAre(1, 1));
  EXPECT_THAT(refusal(Pair("|u1", uint8_t{2})), mentions("value 2"));
  declare("npy", abi::F32, {});
  EXPECT_THAT(read<float>(Pair("<f8", 0.1)), ElementsAre(1, 0.1F));
  EXPECT_THAT(refusal(Pair("<f8", 1e39)), mentions("1e+39"));
  EXPECT_THAT(refusal(Pair("<i4", (1 << 24) + 1)), mentions("16777217"));
  EXPECT_THAT(refusal(Pair("<i8", INT64_MAX)), mentions("sample 1"));
  declare("npy", abi::BF16, {});
  EXPECT_THAT(read<uint16_t>(Pair("<f4", -2.0F)), ElementsAre(0x3f80, 0xc000));
  EXPECT_THAT(refusal(Pair("<f4", 0.1F)), mentions("0.1", "bf16"));
}

TEST_F(Reading, FindsALostValuesSampleInEitherOrder) {
  declare("npy", abi::U8, {3});
  std::vector<int16_t> Values(600);
  Values[431] = 300;
  EXPECT_THAT(refusal(npy("<i2", "(200, 3)", bytesOf(Values))),
              mentions("sample 143 ", "300"));
  EXPECT_THAT(refusal(npy(">i2", "(200, 3)", bytesOf(Values), true)),
              mentions("sample 31 ", "11265"));
}

TEST_F(Reading, NamesWhatIsWrongWithAFile) {
  declare("npy", abi::U8, {2});
  std::vector<std::pair<std::string, std::string>> Cases = {
      {"", "is empty"},
      {gzip(""), "is empty"},
      {npy("|u1", "(0, 2)", ""), "no samples"},
      {npy("|u1", "()", "a"), "no axis"},
      {npy("|u1", "(1, 2)", "abc"), "too long"},
      {npy("|u1", "(1, 3)", "abc"), "shape [2], but the samples"},
      {npy("<c8", "(1, 2)", ""), "<c8"},
      {npy("<u8", "(4611686018427387904, 2)", ""), "damaged"},
      {npy("|u1", "(1, 2)", "ab", false, 4), "version 4"},
      {npyWithHeader("{'descr': [('a', '<f4')]}", ""), "records"},
      {npyWithHeader("{'descr': '|u1', 'shape': (1, 2)}", "ab"), "damaged"},
      {npyWithHeader(std::string(1 << 17, ' '), "", 2), "limit is 65536"},
      {"PK\3\4", "ZIP archive that is truncated"},
      {"a,b\n1,2\n", "not an NPY"},
      {"\xef\xbb\xbf\n<!DOCTYPE HTML><title>404</title>", "HTML"},
      {gzip("<html>Forbidden</html>"), "HTML"},
      {"version https://git-lfs.github.com/spec/v1\n", "LFS"}};
  for (const auto &[Content, Cause] : Cases)
    EXPECT_THAT(refusal(Content), mentions("'file'", Cause, "toy.ingot:3:5"));
  declare("idx", abi::U8, {2});
  EXPECT_THAT(refusal(npy("|u1", "(1, 2)", "ab")), mentions("with npy()"));
}

TEST_F(Reading, EveryCutIsTruncationAndNoChangeCrashes) {
  std::mt19937 Random(2);
  for (const auto &[Kind, File] :
       std::vector<std::pair<std::string, std::string>>{
           {"npy", npy("<i2", "(2, 2)", "abcdefgh", true, 2)},
           {"idx", idx(0x0b, {2, 2}, "abcdefgh")},
           {"idx", gzip(idx(0x0b, {2, 2}, "abcdefgh"))}}) {
    declare(Kind, abi::I32, {2});
    for (size_t Size = 1; Size < File.size(); ++Size)
      EXPECT_THAT(refusal(File.substr(0, Size)), mentions("is truncated"));
    for (int Round = 0; Round < 200; ++Round) {
      std::string Changed = File;
      Changed[Random() % File.size()] = static_cast<char>(Random());
      EXPECT_THAT(errorOf([&] { EXPECT_EQ(read(Changed).size(), 4U); }),
                  testing::AnyOf("(no error)", mentions("'file'")));
    }
  }
}

TEST_F(Reading, NamesWhatIsWrongWithAPath) {
  declare("npy", abi::U8, {});
  abi::Option &Dir = *Program.add_options();
  Dir.set_name("dir");
  Dir.set_text("{gone}");
  auto At = [&](const std::string &Path) {
    Program.mutable_train_data(0)->mutable_path()->set_text(Path);
    return refusal("");
  };
  EXPECT_THAT(At("{dir}/{{x}}"),
              mentions("'{gone}/{x}' does not exist", "--set dir=..."));
  EXPECT_THAT(At("part-*.npy"), mentions("no file matches 'part-*.npy'"));
  EXPECT_THAT(At("."), mentions("folder"));
}

TEST_F(Reading, InputsMustAgreeAndAllBeRead) {
  declare("npy", abi::U8, {});
  addTensor(Program, "y", abi::ROLE_INPUT, abi::U8, {1});
  std::string Three = npy("|u1", "(3,)", "abc");
  EXPECT_THAT(refusal(Three), mentions("'y' has no reader"));
  setReader(*Program.add_train_data(), "npy", {"y"}, "other");
  put("other", npy("|u1", "(2,)", "ab"));
  EXPECT_THAT(refusal(Three),
              mentions("'file' has 3 samples", "'other' has 2"));
}

TEST_F(Reading, EpochsRoundUpButNotForRoundingError) {
  abi::Recipe Recipe;
  Recipe.set_batch(7);
  Dataset Set;
  Set.Size = 100;
  Recipe.set_epochs(2);
  EXPECT_EQ(recipeSteps(Recipe, Set), 29U);
  Recipe.set_epochs(0.07);
  EXPECT_EQ(recipeSteps(Recipe, Set), 1U);
}

TEST_F(Reading, CharsAreNumberedInCodePointOrder) {
  declare("chars", abi::I32, {3}, {"x", "y"});
  Splits Data = load("\xef\xbb\xbf"
                     "😀é\r\n€aa");
  EXPECT_THAT(epoch(Data.Training, 0), ElementsAre(5, 3, 1, 0, 4, 2));
  EXPECT_THAT(epoch(Data.Training, 1), ElementsAre(3, 1, 0, 4, 2, 2));
  declare("chars", abi::I32, {3}, {"", "y"});
  EXPECT_THAT(read("abcdef"), ElementsAre(1, 2, 3));
}

TEST_F(Reading, TrainingWindowsEndBeforeTheHoldout) {
  declare("chars", abi::I32, {2});
  Program.mutable_recipe()->set_shuffle(true);
  holdOut(0.3);
  Splits Data = load("abcdefghijklmnopqrst");
  EXPECT_EQ(Data.Training.Size, 6U);
  std::set<uint64_t> Starts;
  for (uint64_t I = 0; I < 100; ++I)
    Starts.insert(Data.Training.sampleAt(0, I));
  EXPECT_EQ(Starts.size(), 12U);
  EXPECT_EQ(*Starts.rbegin(), 11U);
  EXPECT_THAT(epoch(*Data.Validation), ElementsAre(14, 15, 16, 17));
  EXPECT_THAT(refusal("abcdef"), mentions("2 characters for validation"));
}

TEST_F(Reading, LargeVocabulariesNeedAWideInput) {
  std::string Text;
  for (int Code = 0x100; Code < 0x100 + 300; ++Code)
    Text += {static_cast<char>(0xc0 | Code >> 6),
             static_cast<char>(0x80 | (Code & 0x3f))};
  declare("chars", abi::I32, {1}, {"", "y"});
  EXPECT_EQ(read(Text).back(), 299);
  declare("chars", abi::U8, {1});
  EXPECT_THAT(refusal(Text), mentions("id 256", "u8"));
}

TEST_F(Reading, TextIsUtf8UnlessAMarkOrTheReaderSaysOtherwise) {
  declare("chars", abi::I32, {1});
  for (const char *Bad : {"\x80", "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80",
                          "\xf4\x90\x80\x80", "\xe9t\xe9"})
    EXPECT_THAT(refusal("ab\n"s + Bad),
                mentions("'file' is not valid UTF-8", "offset 3", "line 2"));
  EXPECT_THAT(read("\xff\xfey\0x\0y\0"s), ElementsAre(1, 0));
  Program.mutable_train_data(0)->mutable_chars()->set_encoding("latin-1");
  EXPECT_THAT(read("\xe9t\xe9"), ElementsAre(1, 0));
  EXPECT_EQ(findVocabulary(Learnt, "x"), "té");
}

TEST_F(Reading, ValidationTextUsesTheTrainingVocabulary) {
  declare("chars", abi::I32, {1});
  setReader(*Program.add_validation_data(), "chars", {"x"}, "other");
  put("other", "dcd");
  EXPECT_THAT(epoch(*load("abcd").Validation), ElementsAre(3, 2));
  Options Values(Program, {});
  Readers Alone(Program, Values, {});
  EXPECT_THAT(epoch(loadValidation(Program, Alone)), ElementsAre(3, 2));
  EXPECT_THAT(refusal("abc"), mentions("'other'", "\"d\" (U+0064)"));
}

TEST_F(Reading, ASavedVocabularySurvivesRenamingTheInput) {
  declare("chars", abi::I32, {1});
  Saved = {{"ingot.vocabulary.old", "abcd"}, {"format", "pt"}};
  EXPECT_THAT(read("dcd"), ElementsAre(3, 2));
}

} // namespace
} // namespace ingot::runtime::test
