#include "test/runtime/Tables.h"

#include <fstream>
#include <random>

using namespace std::string_literals;
using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

using Csv = Tables;

std::string utf16(std::u16string Text, bool Big) {
  for (char16_t &Unit : Text)
    Unit = Big ? __builtin_bswap16(Unit) : Unit;
  return bytesOf(std::vector(Text.begin(), Text.end()));
}

TEST_F(Csv, OrdinaryFilesReadAsTheirCleanTwin) {
  std::string Clean = Top + "zé,1.5,3750\nab,-2,4000\n";
  std::string Tabs = "kind\tnote\tbill_mm\tmass\n";
  std::u16string Wide = u"kind\tbill_mm\tmass\r\nzé\t1.5\t3750\r\nab\t-2\t4000";
  for (
      const std::string &Twin : std::vector<std::string>{
          Clean,
          gzip(Clean),
          "\xef\xbb\xbf" + Clean,
          Clean + "\x1a",
          utf16(u"\ufeff" + Wide, false),
          utf16(u"\ufeff" + Wide, true),
          Top + "zé,150%,\"$3,750\"\nab,(200%),$4000.00\n",
          "kind;bill_mm;mass\nzé;1,5;3.750 €\nab;(2);4 000€\n",
          Clean + "Source: Palmer Station\nAll rights reserved",
          Clean + ",,\n\"Source: Palmer Station, 2009\",,\n",
          "kind,bill_mm,mass,note\nzé,1.5,3750,x\nab,-2,4000\n",
          R"("kind" "bill_mm" "mass")"s +
              "\n\"1\" \"zé\" 1.5 3750\n\"2\" \"ab\"  -2\t4000\n",
          Tabs + "zé\t\"big one\t1.5\t3750\nab\tsmall\"\t-2\t4000\n",
          Tabs + "zé\t\"big\" one\t1.5\t3750\nab\t\"a\nb\"\t-2\t4000\n",
          R"({"kind": "zé", "bill_mm": 1.5, "mass": 3750, "n": NaN})"s +
              "\r\n\n" +
              R"({"x": [{"mass": 1}], "mass": 4e3, "bill_mm": "-2", "kind": " ab"})",
          "\xef\xbb\xbf"s +
              R"([ {"Kind": "z\u00e9", "Bill MM": 1.5,
              "mass": 3750}, {"Kind": "ab", "Bill MM": -2, "mass": 4000} ])",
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
  std::string Rows;
  for (int Row = 0; Row < 8; ++Row)
    Rows += "a,1,2\n";
  std::vector<std::array<std::string, 3>> Cases = {
      {Top + "a,1,2\n\nb,NA,2", "row 4, column 'bill_mm'",
       "missing = \"drop\""},
      {"# Saved today\n{\"kind\": \"a\"}", "a line above its JSON", "remove"},
      {Top + ",1,2", "row 2, column 'kind'", "the cell is empty"},
      {Top + "NA,1,2", "row 2, column 'kind'", "missing_marks = []"},
      {Top + "a,1,2 kg", "row 2, column 'mass'", "not a number; correct"},
      {Top + "a,1,inf", "row 2, column 'mass'", "not a number"},
      {Top + "a,1,1e39", "row 2, column 'mass'", "f32, cannot hold"},
      {Top + "a,1,\"3,750\"", "row 2, column 'mass'", "3750 or 3.75"},
      {"kind;bill_mm;mass\na;1;3.750", "row 2, column 'mass'", "decimal = "},
      {Top + "a,1.5,2\nb,\"2,5\",2", "row 3, column 'bill_mm'", "in row 2"},
      {Top + "a,1.5,\"12,3,567\"", "row 2, column 'mass'", "not a number"},
      {Top + "a,1,01/02/2024", "row 2, column 'mass'", "dates = \"dmy\""},
      {Top + "a,1,13/02/2024\na,1,02/13/2024", "row 3", "the month first"},
      {Top + "a,1,2023-02-29", "row 2, column 'mass'", "not a number"},
      {Top + "a,1,2024-01-02\na,1,45000", "row 3", "not in the unit of"},
      {Top + "a,1,5%\na,1,5", "row 3", "not in the unit of \"5%\" in row 2"},
      {Top + "a,1,$5\na,1,€5", "row 3", "not in the unit of"},
      {Top + "a,1,5,2", "row 2, column 4", "put quotes around"},
      {"kind,bill_mm,mass,note\na,1,2,\nb,1,5,2,", "row 3, column 5", "quotes"},
      {Top + "a,1,2\nb,1", "row 3, column 3", "complete the row"},
      {Top + Rows + "b,1\n" + Rows, "row 10, column 3", "which are missing"},
      {Top + ",mm,g\n" + Rows, "row 2", "skip = 1"},
      {Top + Rows + "Source: Palmer, 2009\n", "row 10", "footer = 1"},
      {Top + Rows + "Total,8,16\n", "\"Total\"", "footer = 1"},
      {Top + "a,\"1,2\nb,1,2", "row 2, column 2", "never closed"},
      {Top + "\"a\"b,1,2", "row 2, column 1", "text follows the quote"},
      {Top + "\"a,1,2\n" + Rows + "b\",1,2\n", "row 2", "spans 10 lines"},
      {"kind,bil_mm,mass\n", "no column 'bill_mm'", "did you mean 'bil_mm'"},
      {"a,1,2\n", "no column", "header = ["},
      {"kind,bill_mm,mass,mass\n", "columns 3 and 4", "rename one"},
      {Top, "has a header but no rows", ""},
      {"\n\n", "has no header", "blank"},
      {Top + "é,1,2\n\xe9,1,2", "line 3", "encoding = "},
      {Top + Rows + std::string(1 << 21, '\n') + "\xc0\xe4,1,2",
       "not valid UTF-8", "encoding = "},
      {utf16(u"kind,bill_mm,mass\n", false), "line 1", "utf-16le"},
      {"\xd0\xcf\x11\xe0", "workbook", "save the sheet as CSV"},
      {"<html>404</html>", "HTML page", "fetch the file again"},
      {Top + std::string(5 << 20, 'a') + "\n" + Rows, "row 2",
       "longer than 4 MiB"},
      {Top + std::string(1 << 17, ',') + "1", "row 2", "65536 cells"},
      {std::string(1 << 17, ',') + Top, "row 1", "65536 cells"},
      {R"([{"kind": "a", "bill_mm": 1, "mass": 2})", "truncated", ""},
      {R"({"kind": "a", "bill_mm": 1, "mass": 2} {"kind")", "row 2",
       "never closed"},
      {R"({"kind": "a", "bill_mm": 1, "mass": 2} {"kind": 'b'})", "row 2",
       "not valid JSON"},
      {R"({"kind": "a", "bill_mm": 1, "mass": [2, 3]})", "column 'mass'",
       "has 2 values"},
      {R"({"kind": "a", "bill_mm": 1, "mas": 2})", "no column 'mass'", "'mas'"},
      {R"({"kind": {"0": "a"}, "bill_mm": {"0": 1}, "mass": {"0": 2}})",
       "record", "orient="}};
  for (const auto &[Content, Place, Remedy] : Cases)
    EXPECT_THAT(refusal(Content), mentions("'t.csv'", Place, Remedy));
}

TEST_F(Csv, TheReadersArgumentsSettleWhatIsAmbiguous) {
  std::string German = "kind;bill_mm;mass\na;1,250;3.750";
  Layout->set_decimal(",");
  EXPECT_THAT(numbers(German), ElementsAre(1.25, 3750));
  Layout->set_decimal(".");
  EXPECT_THAT(numbers(German), ElementsAre(1250, 3.75));
  Kinds->mutable_layout()->set_decimal(",");
  EXPECT_THAT(refusal(German), mentions("disagree on `decimal`"));
  Kinds->clear_layout();

  Layout->set_dates("dmy");
  EXPECT_THAT(numbers(Top + "a,1,01/02/1970"), ElementsAre(1, 31));
  Layout->set_encoding("cp1251");
  read(Top + "\xc0\xe4\xe5\xeb\xe8,1,2");
  EXPECT_THAT(kinds(), ElementsAre("Адели"));
  read("\xef\xbb\xbf" + Top + "é,1,2");
  EXPECT_THAT(kinds(), ElementsAre("é"));
  Layout->set_encoding("klingon");
  EXPECT_THAT(refusal(Top), mentions("no such encoding"));
  Layout->Clear();

  Layout->set_skip(1);
  Layout->set_footer(2);
  EXPECT_THAT(numbers(Top + ",mm,g\na,1,2\nTotal,1,2\n\"Source,\n\n"),
              ElementsAre(1, 2));
  // A new file keeps its rows, whether it has the others or not.
  EXPECT_THAT(rows<float>(given("x", Top + ",mm,g\na,3,4\nSource\n")),
              ElementsAre(3, 4));
  EXPECT_THAT(rows<float>(given("x", Top + "a,3,4\na,5,6\n")),
              ElementsAre(3, 4, 5, 6));
  Layout->Clear();

  for (const char *Name : {"mass", "kind", "bill_mm"})
    Layout->add_header(Name);
  EXPECT_THAT(numbers("2;a;1\n4;b;3\n"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(rows(given("y", "4, b, 3\n")), ElementsAre(1));
  EXPECT_THAT(rows<float>(given("x", "bill_mm,mass\n5,6\n")),
              ElementsAre(5, 6));
  EXPECT_THAT(refusal("2,a,1,1\n"), mentions("names 3 columns", "have 4"));
}

TEST_F(Csv, AmountsTruthsAndDatesAreNumbers) {
  for (const auto &[Text, Value] : std::vector<std::pair<std::string, float>>{
           {"39.1%", 0.391F},
           {"-$1,234.50", -1234.5},
           {"$-2", -2},
           {"R$ 7", 7},
           {"(£3.5)", -3.5},
           {"12,34,567.5", 1234567.5},
           {"Yes", 1},
           {"NO", 0},
           {"1970-01-03", 2},
           {"1969/12/31", -1},
           {"2000-03-01T12:00:00Z", 11017.5},
           {"1970-01-02 08:00+02:00", 1.25},
           {"1970-01-01 06:00:00.000", 0.25},
           {"13.01.1970", 12},
           {"13/01/1970", 12},
           {"1/13/70 6:00 PM", 12.75},
           {"3 Feb 1970", 33},
           {"February 3, 1970", 33},
           {"03-Feb-70", 33}})
    EXPECT_THAT(numbers(Top + "a,1,\"" + Text + "\""), ElementsAre(1, Value))
        << Text;
  // A later cell shows how an earlier one is meant.
  EXPECT_THAT(numbers(Top + "a,1,02/01/1970\na,1,02/13/1970"),
              ElementsAre(1, 31, 1, 43));
}

TEST_F(Csv, CellsOfEveryLengthReadAsTheCLibraryHasThem) {
  std::mt19937 Random(0);
  auto Draw = [&](std::string_view Letters, size_t Count) {
    std::string Text;
    while (Text.size() < Count)
      Text += Letters[Random() % Letters.size()];
    return Text;
  };
  for (auto [Mark, Between] : {std::pair('.', ','), std::pair(',', ';')}) {
    std::string Table = Top + "a,0.5,0.5\n";
    std::ranges::replace(Table, ',', Between);
    std::ranges::replace(Table, '.', Mark);
    std::vector<float> Values = {0.5, 0.5};
    std::vector<std::string> Names = {"a"};
    for (int Row = 0; Row < 5000; ++Row) {
      Table +=
          Names.emplace_back(std::string(Random() % 18, 'a') + Draw("ab", 1));
      for (int Column = 0; Column < 2; ++Column) {
        std::string Text = Draw("-", Random() % 2) + Draw("123456789", 1) +
                           Draw("0123456789", Random() % 10);
        if (Random() % 4 != 0)
          Text += "." + Draw("0123456789", Random() % 10);
        Values.push_back(
            static_cast<float>(std::strtod(Text.c_str(), nullptr)));
        std::ranges::replace(Text, '.', Mark);
        Table += Between + (Random() % 8 == 0 ? '"' + Text + '"' : Text);
      }
      Table += Random() % 2 == 0 ? "\n" : "\r\n";
    }
    Learnt.clear();
    Dataset Set = read(Table);
    EXPECT_EQ(epoch<float>(Set), Values);
    std::vector<std::string> Known = kinds();
    for (size_t Row = 0; auto Id : epoch(Set, 1))
      ASSERT_EQ(Known.at(Id), Names[Row++]);
  }
}

TEST_F(Csv, IntegersAreExact) {
  Kinds->set_categories(false);
  EXPECT_THAT(epoch(read(Top + "7.0,1,2\nTRUE,1,2"), 1), ElementsAre(7, 1));
  EXPECT_THAT(refusal(Top + "7.5,1,2"), mentions("i32, cannot hold \"7.5\""));
  EXPECT_THAT(refusal(Top + "7.500,1,2"),
              mentions("i32, cannot hold \"7.500\""));
  EXPECT_THAT(epoch(read("kind;bill_mm;mass\n7.500;1,5;2"), 1),
              ElementsAre(7500));
}

TEST_F(Csv, MissingCellsHaveManyMarks) {
  Numbers->set_missing(Reader::MEAN);
  Kinds->set_missing(Reader::CATEGORY);
  for (std::string Mark : {"?", "-", ".", "None", "na", "#DIV/0!", ""})
    EXPECT_THAT(numbers(Top + "None,1,2\nNA," + Mark + ",4"),
                ElementsAre(1, 2, 1, 4));
  EXPECT_THAT(kinds(), ElementsAre("None", ""));
  Kinds->mutable_missing_marks()->add_texts("?");
  Numbers->mutable_missing_marks()->add_texts("-999");
  EXPECT_THAT(numbers(Top + "NA,-999.0,2\n?,3,NA"), ElementsAre(3, 2, 3, 2));
  EXPECT_THAT(kinds(), ElementsAre("NA", ""));
}

// Its parts are read at once, and most would start inside a quoted cell.
TEST_F(Csv, ALargeFileReadsAsItsRowsDoOneByOne) {
  constexpr int Count = 6000;
  std::string Note = "\"";
  for (int Line = 0; Line < 200; ++Line)
    Note += "b,9\n";
  std::string Table = "kind,bill_mm,mass,note\n", Lines;
  std::vector<float> Expected;
  for (int Row = 0; Row < Count; ++Row) {
    Table += fmt::format("k{},{},2,{}\r\n", Count - Row, Row,
                         Row < Count / 2 ? Note + '"' : std::string(800, 'x'));
    Lines += fmt::format("{{\"kind\": \"k{}\", \"bill_mm\": {}, \"mass\": 2, "
                         "\"n\": [\n{{\"a\": \"{:800}\"}}]}}\n",
                         Count - Row, Row, "");
    Expected.insert(Expected.end(), {static_cast<float>(Row), 2});
  }
  for (const std::string &File : {Table, Lines}) {
    Dataset Set = read(File);
    EXPECT_EQ(epoch<float>(Set), Expected);
    EXPECT_EQ(kinds().at(epoch(Set, 1).back()), "k1");
    EXPECT_THAT(Set.Columns[0].describe(Count - 1),
                mentions(File == Table ? "row 6001" : "row 6000"));
  }
  EXPECT_THAT(refusal(Table + "a,x,2,\n"),
              mentions("row 6002, column 'bill_mm'"));
}

TEST_F(Csv, NestedFieldsAndListsFillInputs) {
  Numbers->clear_columns();
  Numbers->add_columns("a.list");
  Numbers->set_missing(Reader::MEAN);
  EXPECT_THAT(
      numbers(R"({"kind": 1, "a": {"list": [1, 2]}} {"kind": true, "a": null}
                         {"a": {"b": {}, "list": [3, null]}, "kind": 1.5})"),
      ElementsAre(1, 2, 2, 2, 3, 2));
  EXPECT_THAT(kinds(), ElementsAre("1", "1.5", "true"));
  EXPECT_THAT(rows<float>(given("x", "a.list\n\"[5, 6]\"\n")),
              ElementsAre(5, 6));
  EXPECT_THAT(refusal(R"({"kind": 1, "a": {"list": [1]}})"),
              mentions("has 1 value,"));
  EXPECT_THAT(refusal(R"({"kind": 1, "a": {"list": [[1], [2]]}})"),
              mentions("inner lists"));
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
