#include "test/runtime/ToyRun.h"

#include <cmath>

using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

class Loading : public ToyRun {
protected:
  static std::string entry(const std::string &Name, const std::string &Type,
                           const std::string &Shape, const std::string &Range) {
    return '"' + Name + R"(":{"dtype":")" + Type + R"(","shape":)" + Shape +
           R"(,"data_offsets":)" + Range + "}";
  }

  /// A file of one tensor.
  static std::string single(const std::string &Name, const std::string &Type,
                            const std::string &Shape, const std::string &Data) {
    std::string Range = "[0," + std::to_string(Data.size()) + "]";
    return safetensors("{" + entry(Name, Type, Shape, Range) + "}", Data);
  }

  /// Loads only `weight`, and saves it again.
  const std::string &reload(int Status, const std::string &File) {
    put("w", File);
    return expect(Status, "train --overwrite --stop-after 0 --weights w "
                          "--fresh !weight");
  }

  static std::vector<float> saved(const std::string &Name = "weight") {
    return floatsIn("runs/toy/weights.safetensors", Name);
  }
};

TEST_F(Loading, ConvertsFloats) {
  reload(0, single("weight", "F16", "[2]", bytesOf<uint16_t>({0x3e00, 1})));
  EXPECT_THAT(saved(), ElementsAre(1.5F, 0x1p-24F));
  reload(0, single("weight", "BF16", "[2]", bytesOf<uint16_t>({0xc040, 0})));
  EXPECT_THAT(saved(), ElementsAre(-3, 0));
  reload(0, single("weight", "F64", "[2]", bytesOf<double>({0.1, 7})));
  EXPECT_THAT(saved(), ElementsAre(0.1F, 7));
}

TEST_F(Loading, MovesLargeTensorsWhole) {
  std::vector<double> Values(200003);
  for (size_t I = 0; I < Values.size(); ++I)
    Values[I] = I;
  addTensor(Program, "big", abi::ROLE_STATE, abi::F32, {200003});
  put("w", single("big", "F64", "[200003]", bytesOf(Values)));
  expect(0, "train --stop-after 0 --weights w --fresh * --fresh !big");
  EXPECT_EQ(saved("big"), std::vector<float>(Values.begin(), Values.end()));
}

TEST_F(Loading, AcceptsUnalignedDataAndEmptyMetadata) {
  for (std::string Notes : {"{}", "null"}) {
    std::string Header = "{\"__metadata__\":" + Notes + "," +
                         entry("odd", "F8_E4M3", "[1]", "[0,1]") + "," +
                         entry("weight", "F32", "[2]", "[1,9]") + "}";
    Header.resize(256, ' ');
    EXPECT_THAT(reload(1, safetensors(Header, "x" + bytesOf<float>({3, 4}))),
                mentions("unused by the model", "odd"));
    expect(0, "train --overwrite --stop-after 0 --weights w --fresh !weight "
              "--unused odd");
    EXPECT_THAT(saved(), ElementsAre(3, 4));
  }
}

TEST_F(Loading, LaterFilesWinAndFreshTensorsAreInitialized) {
  expect(0, "train --out first");
  put("w", single("weight", "F32", "[2]", bytesOf<float>({5, 6})));
  std::string Start = "train --overwrite --stop-after 0 --seed 8 --weights ";
  expect(0, Start + "first/weights.safetensors --weights w");
  EXPECT_THAT(saved(), ElementsAre(5, 6));
  expect(0, Start + "w --weights first/weights.safetensors");
  EXPECT_EQ(saved(), floatsIn("first/weights.safetensors", "weight"));
  expect(0, Start + "first/weights.safetensors --fresh w*");
  EXPECT_THAT(saved(), ElementsAre(1, 1));
}

TEST_F(Loading, NamesWhatDoesNotFit) {
  std::string Two = bytesOf<float>({1, 2});
  EXPECT_THAT(
      reload(1, single("weight", "F32", "[1,2]", Two)),
      mentions("'weight' is f32[2] in the model, but f32[1, 2] in 'w'"));
  EXPECT_THAT(reload(1, single("weight", "I32", "[2]", Two)),
              mentions("f32[2] in the model, but i32[2]"));
  EXPECT_THAT(reload(1, single("weights", "F32", "[2]", Two)),
              mentions("'weight' is f32[2]", "missing", "mean 'weights'"));
  EXPECT_THAT(
      reload(1, single("weight", "F32", "[2]", bytesOf<float>({1, NAN}))),
      mentions("'weight'", "not finite"));
  EXPECT_THAT(
      reload(1, single("weight", "F64", "[2]", bytesOf<double>({1, 1e300}))),
      mentions("not finite in f32"));
}

TEST_F(Loading, RefusesDamagedFiles) {
  auto With = [](const std::string &Shape, const std::string &Range) {
    return safetensors("{" + entry("weight", "F32", Shape, Range) + "}",
                       "12345678");
  };
  std::vector<std::pair<std::string, std::string>> Cases = {
      {"", "empty"},
      {With("[2]", "[4,12]"), "outside"},
      {With("[2]", "[0,4]"), "at odds"},
      {With("[4611686018427387906]", "[0,8]"), "at odds"},
      {With("[2]", "[8,0]"), "no valid"},
      {With("[2]", "[-8,0]"), "no valid"},
      {With("[2.5]", "[0,8]"), "no valid"},
      {With("[2]", "[0,8]").substr(0, 30), "truncated"},
      {safetensors("{\"weight\":3}", ""), "no valid"},
      {safetensors("{\"a\":" + std::string(100000, '['), ""), "JSON"},
      {"<html><body>Not found</body></html>", "not a safetensors"}};
  for (const auto &[File, Cause] : Cases)
    EXPECT_THAT(reload(1, File), mentions("'w'", Cause));
}

TEST_F(Loading, TheVocabularyTravelsWithWeightsAndCheckpoints) {
  Program = toyProgram(4, 1);
  Program.clear_train_data();
  Program.clear_validation_data();
  setReader(*Program.add_train_data(), "chars", {"x", "label"}, "text");
  Program.mutable_recipe()->mutable_holdout()->set_share(0.5);
  put("text", "abcdcdcd");
  expect(0, "train --stop-after 4");
  std::string Eval = "eval --weights runs/toy/weights.safetensors";
  expect(0, Eval);
  std::string Score = Out;

  // Learned afresh, c and d would be 0 and 1.
  put("text", "ccddcdcd");
  expect(0, Eval);
  EXPECT_EQ(Out, Score);
  put("text", "abcécdcd");
  EXPECT_THAT(expect(1, Eval), mentions("é", "U+00E9"));
  EXPECT_THAT(expect(1, "train --resume"), mentions("U+00E9"));
}

} // namespace
} // namespace ingot::runtime::test
