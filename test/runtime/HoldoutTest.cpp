#include "runtime/io/data/Order.h"
#include "test/runtime/Tables.h"

#include <fmt/format.h>

#include <numeric>
#include <random>

using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

/// Row N has N in its first number, and belongs to the group N / 4.
class Holdouts : public Tables {
protected:
  using Ids = std::vector<int>;

  static Ids upTo(int Count, int First = 0) {
    Ids All(Count);
    std::iota(All.begin(), All.end(), First);
    return All;
  }

  void write(const Ids &Rows, const char *Label = "k") {
    std::string Text = "kind,bill_mm,mass,patient\n";
    for (int Row : Rows)
      Text += fmt::format("{}{},{},{}.5,p{}\n", Label, mix(1, Row) % 2, Row,
                          mix(2, Row) % 99, Row / 4);
    put("t.csv", Text);
  }

  static std::set<int> idsOf(const Dataset &Set) {
    std::set<int> Found;
    std::vector<float> Values = epoch<float>(Set);
    for (size_t At = 0; At < Values.size(); At += 2)
      Found.insert(static_cast<int>(Values[At]));
    return Found;
  }

  /// Goes on from the weights of the last call that was not refused.
  Splits train(const Ids &Rows) {
    write(Rows);
    Splits Data = load();
    Saved = Learnt;
    return Data;
  }
  std::string refusalOf(const Ids &Rows) {
    return errorOf([&] { train(Rows); });
  }
};

TEST_F(Holdouts, NoEditMovesASampleThatWasTrainedOnIntoValidation) {
  for (abi::Holdout::Kind Kind :
       {abi::Holdout::RANDOM, abi::Holdout::GROUPS, abi::Holdout::LAST}) {
    holdOut(0.2, Kind).set_column(Kind == abi::Holdout::GROUPS ? "patient"
                                                               : "");
    Saved = {};
    std::mt19937 Random(Kind);
    Ids Rows = upTo(300);
    std::set<int> Trained;
    int Accepted = 0;
    for (int Round = 0; Round < 24; ++Round) {
      Ids Edited = Rows;
      auto Place = [&] {
        return Edited.begin() +
               static_cast<int>(Random() % (Edited.size() - 20));
      };
      if (Ids New = upTo(1 + Round % 5 * 9, 1000 * (Round + 1)); Round % 4 == 1)
        Edited.insert(Round % 8 == 1 ? Edited.end() : Place(), New.begin(),
                      New.end());
      else if (auto First = Round % 8 == 2 ? Edited.end() - 9 : Place();
               Round % 4 == 2)
        Edited.erase(First, First + 9);
      else if (Round % 4 == 3)
        std::shuffle(Edited.begin(), Edited.end(), Random);
      std::string Refusal = errorOf([&] {
        Splits Data = train(Edited);
        Trained.merge(idsOf(Data.Training));
        for (int Row : idsOf(*Data.Validation))
          EXPECT_FALSE(Trained.contains(Row))
              << "round " << Round << ", row " << Row;
        Rows = Edited;
        ++Accepted;
      });
      EXPECT_THAT(Refusal,
                  testing::AnyOf("(no error)",
                                 mentions("were trained on", "--new-data")));
    }
    // Only the end of a shuffled file cannot be kept.
    EXPECT_EQ(Accepted, Kind == abi::Holdout::LAST ? 18 : 24);
  }
}

TEST_F(Holdouts, EachKindTakesWhatItSays) {
  holdOut(0.2);
  EXPECT_NEAR(train(upTo(5000)).Validation->Size, 1000, 110);
  Saved = {};
  holdOut(0.25, abi::Holdout::LAST);
  EXPECT_THAT(idsOf(*train(upTo(8)).Validation), ElementsAre(6, 7));
  Saved = {};
  holdOut(0.3, abi::Holdout::GROUPS).set_column("patient");
  std::set<int> Held = idsOf(*train(upTo(400)).Validation);
  EXPECT_NEAR(Held.size(), 120, 70);
  for (int Row : Held)
    EXPECT_TRUE(Held.contains(Row ^ 1) && Held.contains(Row ^ 2));
}

TEST_F(Holdouts, ARowKeepsItsSideInAnotherSpelling) {
  holdOut(0.3);
  std::set<int> Held = idsOf(*train(upTo(60)).Validation);
  std::string Lines;
  for (int Row : upTo(60))
    Lines += fmt::format(R"({{"mass": {}.50, "bill_mm": {}.0, "kind": "K{}"}})",
                         mix(2, Row) % 99, Row, mix(1, Row) % 2);
  put("t.csv", Lines);
  EXPECT_EQ(idsOf(*load().Validation), Held);
}

TEST_F(Holdouts, AnotherRuleIsRefusedOnlyForTheSameData) {
  holdOut(0.2);
  train(upTo(300));
  Learned First = Saved;
  holdOut(0.3);
  EXPECT_THAT(refusalOf(upTo(400, 100)), mentions("with holdout = 0.2"));
  holdOut(0.2, abi::Holdout::LAST);
  EXPECT_THAT(refusalOf(upTo(300)), mentions("trained on"));
  EXPECT_EQ(errorOf([&] { load({}, {{/*IsNew=*/true}, {}}); }), "(no error)");
  EXPECT_EQ(refusalOf(upTo(300, 1000)), "(no error)");
  // The first set is remembered through the second.
  holdOut(0.3);
  EXPECT_THAT(refusalOf(upTo(300)), mentions("with holdout = 0.2"));
  holdOut(0.1);
  EXPECT_EQ(refusalOf(upTo(300)), "(no error)");

  Saved = First;
  holdOut(0.2);
  write(upTo(300), "renamed");
  EXPECT_THAT(errorOf([&] { load({"head"}); }),
              mentions("have changed their side"));
  holdOut(0);
  train(upTo(300));
  holdOut(0.2);
  EXPECT_THAT(refusalOf(upTo(301)), mentions("with no holdout"));
}

TEST_F(Holdouts, AnEmptySideIsAnError) {
  holdOut(0.0001);
  EXPECT_THAT(refusalOf(upTo(10)),
              mentions("none of the 10 samples", "for validation"));
  holdOut(0.9999);
  EXPECT_THAT(refusalOf(upTo(10)), mentions("for training"));
}

TEST_F(Sources, ATextThatShrinksKeepsItsTrainedPartOutOfValidation) {
  std::string Text;
  for (int At = 0; At < 1000; ++At)
    Text += static_cast<char>('a' + mix(0, At) % 26);
  add("chars", "text", abi::I32, {4}, {"x", "y"});
  holdOut(0.2);
  auto FirstHeld = [&](const std::string &Content) {
    put("text", Content);
    return load().Validation->select(0);
  };
  EXPECT_EQ(FirstHeld(Text), 800U);
  Saved = Learnt;
  EXPECT_EQ(FirstHeld(Text.substr(0, 900)), 800U);
  EXPECT_EQ(FirstHeld(Text.substr(0, 500) + Text), 1300U);
  EXPECT_EQ(FirstHeld({Text.rbegin(), Text.rend()}), 800U);
  EXPECT_THAT(
      errorOf([&] { FirstHeld(Text.substr(300) + Text.substr(0, 300)); }),
      mentions("trained on"));
}

TEST_F(Sources, WindowsOfASeriesMeetWhereThePastEnds) {
  abi::Reader &Both = add("csv", "t.csv", abi::F32, {3}, {"x"});
  addTensor(Program, "y", abi::ROLE_INPUT, abi::F32, {4, 2});
  Both.add_inputs("y");
  abi::Reader &Other = add("csv", "t.csv", abi::F32, {1}, {"z"});
  for (abi::Reader *Each : {&Both, &Other}) {
    Each->set_windows(true);
    Each->mutable_table()->add_columns(Each == &Both ? "a" : "b");
    Each->mutable_table()->set_missing(abi::Reader::Table::DROP);
  }
  std::string Table = "a,b\n";
  for (int Row = 0; Row < 17; ++Row)
    Table += Row == 6 ? "NA,0\n" : fmt::format("{0},-{0}\n", Row);
  put("t.csv", Table);
  holdOut(0.25);
  Splits Data = load();
  // None crosses the missing row, and none in training reaches row 13.
  EXPECT_THAT(epoch<float>(Data.Training, 1),
              ElementsAre(3, 4, 4, 5, 10, 11, 11, 12));
  EXPECT_THAT(epoch<float>(Data.Training, 2), ElementsAre(-2, -3, -9, -10));
  EXPECT_THAT(epoch<float>(*Data.Validation, 1),
              ElementsAre(13, 14, 14, 15, 15, 16));
  EXPECT_THAT(epoch<float>(*Data.Validation),
              ElementsAre(10, 11, 12, 11, 12, 13, 12, 13, 14));

  EXPECT_THAT(rows<float>(given("x", "a\n1\n2\n3\n4\n")),
              ElementsAre(1, 2, 3, 2, 3, 4));
  EXPECT_THAT(rows<float>(given("x", npy("|u1", "(4,)", "\1\2\3\4"))),
              ElementsAre(1, 2, 3, 2, 3, 4));
  EXPECT_THAT(rows<float>(given("x", npy("|u1", "(2, 3)", "\1\2\3\4\5\6"))),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

} // namespace
} // namespace ingot::runtime::test
