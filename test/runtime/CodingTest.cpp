#include "test/runtime/Tables.h"

using testing::ElementsAre;
using testing::FloatEq;

namespace ingot::runtime::test {
namespace {

using Codings = Tables;

TEST_F(Codings, ADroppedRowIsDroppedForAllReaders) {
  Numbers->set_missing(Reader::DROP);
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

TEST_F(Codings, MeansComeFromTrainingRowsAndAreReused) {
  Numbers->set_missing(Reader::MEAN);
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
  holdOut(0.3, abi::Holdout::LAST);
  EXPECT_THAT(epoch<float>(read(Top + "a,1,7\na,10,7\na,100,7\n")),
              ElementsAre(FloatEq(-1), 0, FloatEq(1), 0));
}

TEST_F(Codings, UnseenCategoriesAreRefusedOrShareAnId) {
  read(Top + "10,1,1\n9,1,1\n");
  EXPECT_THAT(kinds(), ElementsAre("9", "10"));
  EXPECT_THAT(errorOf([&] { given("y", "kind\n9\n11\n"); }),
              mentions("'given', row 3, column 'kind'", "unknown = \"extra\""));
  Kinds->set_unknown(Reader::EXTRA);
  EXPECT_THAT(rows(given("y", "kind\n12\n10\n11\n")), ElementsAre(2, 1, 2));

  Kinds->set_unknown(Reader::ERROR);
  Saved = Learnt;
  EXPECT_THAT(refusal(Top + "new,1,1\n"), mentions("--fresh"));
  load({"head"});
  EXPECT_THAT(kinds(), ElementsAre("new"));
  Saved["ingot.coding.y"] = R"({"columns": 3})";
  EXPECT_THAT(errorOf([&] { load(); }),
              mentions("'ingot.coding.y' is damaged"));
}

TEST_F(Codings, ValidationAloneIsCodedAsTrainingIs) {
  Numbers->set_standardize(true);
  *Program.mutable_validation_data() = Program.train_data();
  for (abi::Reader &Each : *Program.mutable_validation_data())
    Each.mutable_path()->set_text("v.csv");
  put("t.csv", Top + "a,1,0\nb,3,2\n");
  put("v.csv", Top + "b,4,4\n");
  Options Values(Program, {});
  Readers Alone(Program, Values, {});
  Dataset Set = loadValidation(Program, Alone);
  EXPECT_THAT(epoch<float>(Set), ElementsAre(2, 3));
  EXPECT_THAT(epoch(Set, 1), ElementsAre(1));
}

TEST_F(Codings, ShardsShareOneCoding) {
  for (abi::Reader &Each : *Program.mutable_train_data())
    Each.mutable_path()->set_text("t-*.csv");
  put("t-0.csv", Top + "b,1,2\n");
  put("t-1.csv", Top);
  put("t-2.csv", gzip("mass;bill_mm;kind\n4;3,5;a\n"));
  Dataset Set = load().Training;
  EXPECT_THAT(epoch<float>(Set), ElementsAre(1, 2, 3.5, 4));
  EXPECT_THAT(epoch(Set, 1), ElementsAre(1, 0));
}

TEST_F(Codings, WeightsKeepTheirCodingUnlessWhatDependsOnItIsFresh) {
  for (auto [Input, Tensor] :
       {std::pair("x", "stem.weight"), {"y", "table.weight"}}) {
    abi::InputUse &Use = *Program.add_input_uses();
    Use.set_input(Input);
    Use.add_weights(Tensor);
  }
  read(Top + "b,1,2\nc,3,4\n");
  Saved = Learnt;
  put("t.csv", Top + "a,1,2\nb,3,4\n");
  EXPECT_THAT(errorOf([&] { load({"stem.weight"}); }),
              mentions("\"a\"", "--fresh 'table.weight'"));
  EXPECT_THAT(epoch(load({"table.weight"}).Training, 1), ElementsAre(0, 1));

  put("t.csv", Top + "c,1,2\n");
  Numbers->mutable_columns()->SwapElements(0, 1);
  EXPECT_THAT(errorOf([&] { load({"table.weight"}); }),
              mentions("'bill_mm', 'mass'", "--fresh 'stem.weight'"));
  Learnt = Saved;
  EXPECT_THAT(errorOf([&] { given("x", Top + "c,1,2\n"); }),
              mentions("read it as it was"));
  Dataset Set = load({"stem.weight"}).Training;
  EXPECT_THAT(epoch<float>(Set), ElementsAre(2, 1));
  EXPECT_THAT(epoch(Set, 1), ElementsAre(1));

  // An input may be renamed.
  Saved = Learnt;
  Saved["ingot.coding.former"] = Saved.extract("ingot.coding.y").mapped();
  EXPECT_THAT(epoch(load().Training, 1), ElementsAre(1));
}

TEST_F(Codings, TheTrainingDatasHabitsHoldForLaterFiles) {
  std::string Tabs = "kind\tbill_mm\tmass\n";
  read(Tabs + "a\t2,5\t13/01/1970\n");
  EXPECT_THAT(rows<float>(given("x", Tabs + "a\t1.250\t02/01/1970")),
              ElementsAre(1250, 1));
  EXPECT_THAT(rows<float>(given("x", Tabs + "a\t1,250\t1970-01-05")),
              ElementsAre(1.25, 4));
  EXPECT_THAT(rows<float>(given("x", Tabs + "a\t0.5\t01/13/1970")),
              ElementsAre(0.5, 12));
  EXPECT_THAT(errorOf([&] {
                given("x", Tabs + "a\t1,250\t1970-01-05\na\t0.5\t1970-01-05");
              }),
              mentions("\"0.5\" has a decimal point",
                       "training data had a decimal comma", "decimal = "));
  EXPECT_THAT(errorOf([&] { given("x", Tabs + "a\t1\t25569"); }),
              mentions("is no date"));

  for (abi::Reader &Each : *Program.mutable_train_data())
    Each.mutable_path()->set_text("t-*");
  put("t-0", Tabs + "a\t1.250\t1\n");
  put("t-1", Tabs + "a\t2,5\t1\n");
  EXPECT_THAT(epoch<float>(load().Training), ElementsAre(1250, 1, 2.5, 1));
}

TEST_F(Codings, AnArrayIsCodedAsTheSameValuesInATableAre) {
  Numbers->set_standardize(true);
  read(Top + "10,1,0\n20,3,4\n");
  EXPECT_THAT(
      rows<float>(given("x", npy("<f4", "(1, 2)", bytesOf<float>({4, 8})))),
      ElementsAre(2, 3));
  EXPECT_THAT(rows(given("y", npy("|u1", "(2,)", "\24\12"))),
              ElementsAre(1, 0));
  EXPECT_THAT(errorOf([&] { given("x", npy("|u1", "(2,)", "ab")); }),
              mentions("must have 2 values"));
  // Numbers can only be the ids of names that are none.
  read(Top + "a,1,0\nb,3,4\n");
  EXPECT_THAT(rows(given("y", npy("|u1", "(1,)", "\1"))), ElementsAre(1));
}

TEST_F(Codings, ALaterSpellingTakesTheOneCategoryThatItEquals) {
  Kinds->set_unknown(Reader::EXTRA);
  read(Top + "1.0,1,1\nOslo,1,1\nab,1,1\nAB,1,1\n");
  EXPECT_THAT(kinds(), ElementsAre("1.0", "AB", "Oslo", "ab"));
  EXPECT_THAT(rows(given("y", "kind\n1\noslo\nab\nRome\n+01.00")),
              ElementsAre(0, 2, 3, 4, 0));
  EXPECT_THAT(errorOf([&] { given("y", "kind\nAb\n"); }),
              mentions("row 2", "\"AB\" or \"ab\""));
  std::string Strange = "kind\nOslo.\nOslo\nab.\nOslo.\n";
  EXPECT_THAT(errorOf([&] { given("y", Strange); }),
              mentions("mostly unknown, in 3 of its 4"));
  Kinds->set_unknown(Reader::ANY);
  EXPECT_THAT(rows(given("y", Strange)), ElementsAre(4, 2, 4, 4));
}

TEST_F(Codings, EachRecordToPredictFromKeepsItsPlace) {
  read(Top + "a,1,2\n");
  for (const char *File : {"bill_mm,mass\n1,2\n,\n\n3,4\n",
                           "mass,id,bill_mm\n2,,1\n\"\",,\n4,,3"}) {
    Column New = given("x", File);
    ASSERT_EQ(New.length(), 3U);
    EXPECT_TRUE(New.isBlank(1) && !New.isBlank(2));
  }
  Column Lone = given("y", "kind\na\n\n\"\"\na\n\n");
  ASSERT_EQ(Lone.length(), 4U);
  EXPECT_TRUE(Lone.isBlank(1) && Lone.isBlank(2) && !Lone.isBlank(3));
}

} // namespace
} // namespace ingot::runtime::test
