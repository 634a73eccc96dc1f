#include "test/runtime/Sources.h"

#include <fstream>

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FloatEq;

namespace ingot::runtime::test {
namespace {

class Csv : public Sources {
protected:
  void SetUp() override {
    Sources::SetUp();
    Numbers = &add("csv", "t.csv", abi::F32, {2}, {"x"});
    Numbers->add_columns("bill_mm");
    Numbers->add_columns("mass");
    Kinds = &add("csv", "t.csv", abi::I32, {}, {"y"});
    Kinds->add_columns("kind");
    Kinds->set_categories(true);
  }

  Dataset read(const std::string &Content) {
    put("t.csv", Content);
    return load().Training;
  }
  std::string refusal(const std::string &Content) {
    return errorOf([&] { read(Content); });
  }
  std::vector<std::string> kinds() {
    return findCoding(Learnt, "y")->Categories.front();
  }

  abi::Reader *Numbers = nullptr;
  abi::Reader *Kinds = nullptr;
  const std::string Top = "kind,bill_mm,mass\n";
};

std::string utf16(std::u16string Text, bool Big) {
  for (char16_t &Unit : Text)
    Unit = Big ? __builtin_bswap16(Unit) : Unit;
  return bytesOf(std::vector(Text.begin(), Text.end()));
}

TEST_F(Csv, OrdinaryFilesReadAsTheirCleanTwin) {
  std::string Clean = Top + "zé,1.5,3750\nab,-2,4000\n";
  std::u16string Wide = u"kind\tbill_mm\tmass\r\nzé\t1.5\t3750\r\nab\t-2\t4000";
  for (const std::string &Twin : std::vector<std::string>{
           Clean,
           gzip(Clean),
           "\xef\xbb\xbf" + Clean,
           Clean + "\x1a",
           utf16(u"\ufeff" + Wide, false),
           utf16(u"\ufeff" + Wide, true),
           utf16(Wide, false),
           utf16(Wide, true),
           Top + "z\xe9,1.5,3750\r\nab,-2,4000\r\n",
           "kind,bill_mm,mass\rzé,1.5,3750\rab,-2,4000",
           "sep=;\nkind;bill_mm;mass\nzé;1,5;3.750\nab;-2,0;4 000\n",
           "mass;kind;bill_mm\n3.750;zé;1,5\n4.000;ab;−2\n",
           "kind|bill_mm|mass\nzé|15e-1|+3750\nab|-2.|4E3\n",
           Top + "zé,\"1,5\",3750\nab,-2,4000\n",
           Top + "\"zé\", \"1.5\" ,\"3,750\"\n ab ,\u00a0-2,4000 \n",
           "The \"kind\" of 5\" birds,,\n\"2024\n,,\n" + Top +
               "\nzé,1.5,3750\n,,\n \nab,-2,4000\n\n",
           Top + "ze\u0301,1.5,3750\nab,-2,4000\n",
           " Kind , Bill MM,MASS\nzé,1.5,3750\nab,-2,4000\n",
           Top + "zé,1.5,3750,\nab,-2,4000,\n",
           ",kind,bill_mm,mass,\n0,zé,1.5,3750\n1,ab,-2,4000\n",
           Top + "zé,1.5,3750\n\xef\xbb\xbf" + Top + "ab,-2,4000\n",
           "kind,\"a\nnote\",bill_mm,mass\nzé,\"a,\"\"b\"\"\nc\",1.5,3750\n"s +
               "ab,5\" tall,-2,4000\n"}) {
    SCOPED_TRACE(Twin);
    Dataset Set = read(Twin);
    EXPECT_THAT(epoch<float>(Set), ElementsAre(1.5, 3750, -2, 4000));
    EXPECT_THAT(epoch(Set, 1), ElementsAre(1, 0));
    EXPECT_THAT(kinds(), ElementsAre("ab", "zé"));
  }
}

TEST_F(Csv, WhatIsAmbiguousOrWrongNamesItsPlaceAndARemedy) {
  std::vector<std::array<std::string, 3>> Cases = {
      {Top + "a,1,2\n\nb,NA,2", "row 4, column 'bill_mm'",
       "missing = \"drop\""},
      {Top + ",1,2", "row 2, column 'kind'", "the cell is empty"},
      {Top + "a,1,2 kg", "row 2, column 'mass'", "not a number; correct"},
      {Top + "a,1,inf", "row 2, column 'mass'", "not a number"},
      {Top + "a,1,1e39", "row 2, column 'mass'", "f32, cannot hold"},
      {Top + "a,1,\"3,750\"", "row 2, column 'mass'", "3750 or 3.75"},
      {"kind;bill_mm;mass\na;1;3.750", "row 2, column 'mass'", "decimal = "},
      {Top + "a,1.5,2\nb,\"2,5\",2", "row 3, column 'bill_mm'", "in row 2"},
      {Top + "a,1.5,\"12,34,567\"", "row 2, column 'mass'", "not a number"},
      {Top + "a,1,5,2", "row 2, column 4", "put quotes around"},
      {"kind,bill_mm,mass,note\na,1,2,\nb,1,5,2,", "row 3, column 5", "quotes"},
      {Top + "a,1,2\nb,1", "row 3, column 3", "complete the row"},
      {Top + "a,\"1,2\nb,1,2", "row 2, column 2", "never closed"},
      {Top + "\"a\"b,1,2", "row 2, column 1", "text follows the quote"},
      {"kind,bil_mm,mass\n", "no column 'bill_mm'", "did you mean 'bil_mm'"},
      {"a,1,2\n", "no column", "must name the columns"},
      {"kind,bill_mm,mass,mass\n", "row 1: columns 3 and 4", "rename one"},
      {Top, "has a header but no rows", ""},
      {"\n\n", "has no header", "blank"},
      {Top + "é,1,2\n\xe9,1,2", "line 3", "save it all as UTF-8"},
      {Top + "\x81,1,2", "line 2", "save it as UTF-8"},
      {Top + "a,1,2\0\0"s, "line 2 has a zero byte", ""},
      {"PK\3\4", "workbook", "save the sheet as CSV"},
      {"<html>404</html>", "HTML page", "fetch the file again"},
      {Top + std::string(5 << 20, 'a'), "row 2", "longer than 4 MiB"},
      {Top + std::string(1 << 17, ','), "row 2", "65536 cells"}};
  for (const auto &[Content, Place, Remedy] : Cases)
    EXPECT_THAT(refusal(Content), mentions("'t.csv'", Place, Remedy));
}

TEST_F(Csv, TheDecimalMarkMayBeGiven) {
  put("t.csv", "kind;bill_mm;mass\na;1,250;3.750");
  Numbers->set_decimal(",");
  EXPECT_THAT(epoch<float>(load().Training), ElementsAre(1.25, 3750));
  Numbers->set_decimal(".");
  EXPECT_THAT(epoch<float>(load().Training), ElementsAre(1250, 3.75));
}

TEST_F(Csv, IntegersAreExact) {
  Kinds->set_categories(false);
  EXPECT_THAT(epoch(read(Top + "7.0,1,2\nTRUE,1,2"), 1), ElementsAre(7, 1));
  EXPECT_THAT(refusal(Top + "7.5,1,2"), mentions("i32, cannot hold \"7.5\""));
}

TEST_F(Csv, ADroppedRowIsDroppedForAllReaders) {
  Numbers->set_missing(abi::Reader::DROP);
  Dataset Set = read(Top + "c,1,2\nb,,2\nNA,NA,2\na,3,4\n");
  EXPECT_THAT(epoch<float>(Set), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(kinds(), ElementsAre("a", "c"));
  EXPECT_THAT(Set.Columns[1].describe(1), mentions("row 5", "'t.csv'"));

  Column New = given("x", "mass;bill_mm\n1;2\nNA;3\n");
  EXPECT_EQ(New.length(), 2U);
  EXPECT_FALSE(New.isBlank(0));
  EXPECT_TRUE(New.isBlank(1));

  put("z.npy", npy("|u1", "(2,)", "ab"));
  add("npy", "z.npy", abi::U8, {}, {"z"});
  EXPECT_THAT(errorOf([&] { load(); }), mentions("no longer line up"));
}

TEST_F(Csv, MeansComeFromTrainingRowsAndAreReused) {
  Numbers->set_missing(abi::Reader::MEAN);
  Numbers->set_standardize(true);
  EXPECT_THAT(epoch<float>(read(Top + "a,1,7\na,,7\na,5,7\n")),
              ElementsAre(-1, 0, 0, 0, 1, 0));
  EXPECT_THAT(rows<float>(given("x", "bill_mm,mass\n7,9\n")),
              ElementsAre(2, 2));
  Saved = Learnt;
  EXPECT_THAT(epoch<float>(read(Top + "a,9,7\n")), ElementsAre(3, 0));

  Saved = Learnt = {};
  EXPECT_THAT(errorOf([&] { given("x", Top + "a,1,2"); }),
              mentions("weights lack the means"));
  Program.mutable_recipe()->set_holdout(0.34);
  EXPECT_THAT(epoch<float>(read(Top + "a,1,7\na,10,7\na,100,7\n")),
              ElementsAre(FloatEq(-1), 0, FloatEq(1), 0));
}

TEST_F(Csv, UnseenCategoriesAreRefusedOrShareAnId) {
  read(Top + "10,1,1\n9,1,1\n");
  EXPECT_THAT(kinds(), ElementsAre("9", "10"));
  EXPECT_THAT(errorOf([&] { given("y", "kind\n9\n11\n"); }),
              mentions("'given', row 3, column 'kind'", "unknown = \"extra\""));
  Kinds->set_extra_category(true);
  EXPECT_THAT(rows(given("y", "kind\n12\n10\n11\n")), ElementsAre(2, 1, 2));

  Kinds->set_extra_category(false);
  Saved = Learnt;
  EXPECT_THAT(refusal(Top + "new,1,1\n"), mentions("--fresh"));
  load(/*MayRelearn=*/true);
  EXPECT_THAT(kinds(), ElementsAre("new"));
  Saved["ingot.coding.y"] = R"({"columns": 3})";
  EXPECT_THAT(errorOf([&] { load(); }),
              mentions("'ingot.coding.y' is damaged"));
}

TEST_F(Csv, ValidationAloneIsCodedAsTrainingIs) {
  Numbers->set_standardize(true);
  *Program.mutable_validation_data() = Program.train_data();
  for (abi::Reader &Reader : *Program.mutable_validation_data())
    Reader.mutable_path()->set_text("v.csv");
  put("t.csv", Top + "a,1,0\nb,3,2\n");
  put("v.csv", Top + "b,4,4\n");
  Options Values(Program, {});
  Readers Alone(Program, Values, {});
  Dataset Set = loadValidation(Program, Alone);
  EXPECT_THAT(epoch<float>(Set), ElementsAre(2, 3));
  EXPECT_THAT(epoch(Set, 1), ElementsAre(1));
}

TEST_F(Csv, ShardsShareOneCoding) {
  for (abi::Reader &Reader : *Program.mutable_train_data())
    Reader.mutable_path()->set_text("t-*.csv");
  put("t-0.csv", Top + "b,1,2\n");
  put("t-1.csv", Top);
  put("t-2.csv", gzip("mass;bill_mm;kind\n4;3,5;a\n"));
  Dataset Set = load().Training;
  EXPECT_THAT(epoch<float>(Set), ElementsAre(1, 2, 3.5, 4));
  EXPECT_THAT(epoch(Set, 1), ElementsAre(1, 0));
}

TEST_F(Csv, TheCacheIsUsedButNeverStale) {
  auto Entries = [] {
    size_t Count = 0;
    for (const auto &Next :
         std::filesystem::recursive_directory_iterator("cache"))
      Count += Next.is_regular_file() &&
               slurp(Next).find("gull") != std::string::npos;
    return Count;
  };
  read(Top + "gull,1,2\n");
  load();
  EXPECT_EQ(Entries(), 1U);
  // The same inode, size and time of writing.
  auto Written = std::filesystem::last_write_time("t.csv");
  std::ofstream("t.csv", std::ios::in) << Top << "gull,3,4\n";
  std::filesystem::last_write_time("t.csv", Written);
  EXPECT_THAT(epoch<float>(load().Training), ElementsAre(3, 4));
  Numbers->mutable_columns()->SwapElements(0, 1);
  EXPECT_THAT(epoch<float>(load().Training), ElementsAre(4, 3));
}

} // namespace
} // namespace ingot::runtime::test
