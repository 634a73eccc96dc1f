#include "test/runtime/ToyRun.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::ElementsAre;
using testing::Key;

namespace ingot::runtime::test {
namespace {

class Training : public ToyRun {
protected:
  /// The log's validation lines, or its others.
  static std::vector<Json> lines(bool Validation) {
    std::vector<Json> Lines = logOf("runs/toy");
    std::erase_if(Lines, [&](const Json &Line) {
      return Line.contains("validation") != Validation;
    });
    return Lines;
  }

  static std::vector<int> stepsOf(const std::vector<Json> &Lines) {
    std::vector<int> Steps;
    Steps.reserve(Lines.size());
    for (const Json &Line : Lines)
      Steps.push_back(Line["step"]);
    return Steps;
  }
};

TEST_F(Training, LeavesItsFilesAndPrintsItsResult) {
  EXPECT_THAT(
      expect(0, "train"),
      mentions("step 20/20  loss", "step 10/20  validation", "accuracy"));
  EXPECT_THAT(snapshot("runs/toy"),
              ElementsAre(Key("best.ckpt"), Key("best.safetensors"),
                          Key("checkpoint.ckpt"), Key("metrics.jsonl"),
                          Key("trained.safetensors"),
                          Key("weights.safetensors")));
  EXPECT_THAT(tensorsIn("runs/toy/weights.safetensors").Tensors,
              ElementsAre(Key("bias"), Key("seen"), Key("weight")));
  EXPECT_THAT(tensorsIn("runs/toy/trained.safetensors").Tensors,
              ElementsAre(Key("seen"), Key("weight")));
  EXPECT_EQ(lines(false).size(), 20U);
  EXPECT_EQ(lines(true).size(), 2U);
  EXPECT_EQ(Json::parse(Out), lines(true).back());

  expect(0, "eval --weights runs/toy/weights.safetensors");
  EXPECT_EQ(Json::parse(Out), lines(true).back()["validation"]);
}

TEST_F(Training, LogsExactValues) {
  Program.mutable_recipe()->set_shuffle(false);
  expect(0, "train --steps 3 --validate-every 2 --set rate=0.1");
  // With zero weights, the errors are the labels 0, 0, 1 and 1.
  Json First = lines(false).front();
  EXPECT_GT(First["step_ms"], 0);
  EXPECT_GT(First["wait_ms"], 0);
  EXPECT_LT(First["wait_ms"], First["step_ms"]);
  First.erase("step_ms");
  First.erase("wait_ms");
  EXPECT_EQ(First, Json::parse(R"({"step": 1, "loss": 0.5, "rate": 0.1,
                                   "grad_norm": 1.15625, "accuracy": 0.5})"));
  EXPECT_EQ(lines(false)[1]["rate"].get<float>(), 0.1F * (1 - 1.0F / 3));
  EXPECT_THAT(stepsOf(lines(true)), ElementsAre(2, 3));
}

TEST_F(Training, BatchesAreFullAcrossEpochs) {
  Program.mutable_recipe()->set_epochs(4);
  std::vector<int> Uses(11);
  toyObserver() = [&](const ToyBatch &Batch) {
    for (int Row = 0; Batch.Training && Row < 4; ++Row)
      ++Uses.at(std::lround(Batch.X[2 * Row] * 16));
  };
  expect(0, "train");
  EXPECT_EQ(Uses, std::vector<int>(11, 4));
}

TEST_F(Training, OnlyTheSeedChangesTheResult) {
  expect(0, "train --out a --threads 1");
  expect(0, "train --out b --threads 5");
  expect(0, "train --out c --seed 1");
  EXPECT_EQ(snapshot("a"), snapshot("b"));
  EXPECT_NE(slurp("a/weights.safetensors"), slurp("c/weights.safetensors"));
}

TEST_F(Training, ValidationScoresEachSampleOnceAtAnyBatchSize) {
  fs::remove("data/x.npy");
  for (int Batch : {1, 2, 4, 7, 16}) {
    Program = toyProgram(Batch);
    EXPECT_THAT(expect(0, "eval"), mentions("freshly initialized"));
    EXPECT_EQ(
        Json::parse(Out),
        Json({{"loss", 19.0 / 7}, {"accuracy", 2.0 / 7}, {"samples", 7}}));
  }
}

TEST_F(Training, ValidationPicksListsAndPadsWithARealSample) {
  addToyEvaluation(Program, 2);
  std::vector<std::vector<double>> Calls;
  toyObserver() = [&](const ToyBatch &Batch) {
    Calls.push_back({1.0 * Batch.Number, 1.0 * Batch.ListRows, 1.0 * Batch.Rows,
                     Batch.X[0] * 16.0, Batch.X[2] * 16.0});
  };
  expect(0, "eval");
  EXPECT_THAT(Calls, ElementsAre(ElementsAre(0, 4, 4, 0, 1),
                                 ElementsAre(1, 2, 2, 4, 5),
                                 ElementsAre(1, 2, 1, 6, 6)));
}

TEST_F(Training, NeedsNoValidationData) {
  Program.clear_validation_data();
  expect(0, "train");
  EXPECT_EQ(Json::parse(Out)["step"], 20);
  EXPECT_FALSE(fs::exists("runs/toy/best.safetensors"));
  EXPECT_THAT(expect(1, "eval"), mentions("no validation data"));
  EXPECT_THAT(expect(2, "train --best accuracy"), mentions("validation data"));
}

TEST_F(Training, BestFollowsItsMetricAndDirection) {
  for (auto [Flag, Name, Sign] : {std::tuple("", "loss", -1),
                                  {"--best max:loss", "loss", 1},
                                  {"--best accuracy", "accuracy", 1},
                                  {"--best min:accuracy", "accuracy", -1}}) {
    expect(0,
           std::string("train --overwrite --validate-every 1 --set rate=0.4 ") +
               Flag);
    std::vector<double> Scores;
    for (const Json &Line : lines(true))
      Scores.push_back(Sign * Line["validation"][Name].get<double>());
    ASSERT_LT(std::ranges::min(Scores), std::ranges::max(Scores));
    expect(0, "eval --weights runs/toy/best.safetensors");
    EXPECT_EQ(Sign * Json::parse(Out)[Name].get<double>(),
              std::ranges::max(Scores));
  }
}

TEST_F(Training, ABadLabelNamesItsSample) {
  patch("data/label.npy", 9, 12);
  EXPECT_THAT(expect(1, "train"),
              mentions("label 12", "toy.ingot:9:12", "0 to 9", "input 'label'",
                       "sample 9 of 'data/label.npy'"));
  patch("data/vlabel.npy", 5, -1);
  EXPECT_THAT(expect(1, "eval"),
              mentions("label -1", "sample 5 of 'data/vlabel.npy'"));
}

TEST_F(Training, AGradientThatIsNotFiniteKeepsTheLastCheckpoint) {
  Program.mutable_recipe()->set_shuffle(false);
  patch("data/x.npy", 2 * 9, NAN);
  expect(0, "train --out good --save-every 2 --stop-after 2");
  EXPECT_THAT(expect(1, "train --save-every 2"),
              mentions("step 3: the gradient is not finite", "holds step 2"));
  EXPECT_EQ(slurp("runs/toy/checkpoint.ckpt"), slurp("good/checkpoint.ckpt"));
  EXPECT_EQ(slurp("runs/toy/weights.safetensors"),
            slurp("good/weights.safetensors"));
  EXPECT_TRUE(lines(false).back()["loss"].is_null());
}

TEST_F(Training, WeightsThatOverflowAreNotSaved) {
  EXPECT_THAT(expect(1, "train --steps 1 --set rate=3e38"),
              mentions("'weight' is not finite"));
  EXPECT_THAT(snapshot("runs/toy"), ElementsAre(Key("metrics.jsonl")));
}

TEST_F(Training, NeverOverwritesUnasked) {
  expect(0, "train");
  put("runs/toy/notes.txt", "mine");
  auto Before = snapshot("runs/toy");
  EXPECT_THAT(expect(1, "train"), mentions("runs/toy", "--overwrite"));
  EXPECT_THAT(expect(1, "train --overwrite --set dir=gone"),
              mentions("gone/x.npy", "--set dir="));
  expect(1, "train --overwrite --weights gone.safetensors");
  EXPECT_EQ(snapshot("runs/toy"), Before);

  std::vector<float> Trained =
      floatsIn("runs/toy/weights.safetensors", "weight");
  expect(0, "train --overwrite --stop-after 0 --weights "
            "runs/toy/weights.safetensors");
  auto After = snapshot("runs/toy");
  EXPECT_EQ(floatsIn("runs/toy/weights.safetensors", "weight"), Trained);
  EXPECT_EQ(After["notes.txt"], "mine");
  EXPECT_FALSE(After.contains("best.safetensors"));
}

TEST_F(Training, AFailedStartLeavesNoFolder) {
  expect(1, "train --out new --set dir=gone");
  EXPECT_FALSE(fs::exists("new"));
  EXPECT_THAT(expect(1, "train --out data/x.npy"), mentions("cannot create"));
}

TEST_F(Training, WrongUsageNamesTheCause) {
  std::vector<std::pair<std::string, std::string>> Cases = {
      {"", "train, eval, predict, generate or topo"},
      {"trian", "did you mean 'train'"},
      {"serve", "unknown command 'serve'"},
      {"train eval", "'eval'"},
      {"train --quiet", "unknown flag '--quiet'"},
      {"train --stpes=3", "'--stpes' for train; did you mean '--steps'"},
      {"eval --steps 3", "'--steps' for eval"},
      {"train --set rat=1", "did you mean 'rate'"},
      {"train --set rate", "NAME=VALUE"},
      {"train --set rate=1 dir=x", "unexpected argument 'dir=x'"},
      {"train --set rate=nan", "'nan'"},
      {"train --set rate=1e39", "'1e39'"},
      {"train --set rate=1x", "'1x'"},
      {"train --steps", "--steps"},
      {"train --steps 0", "'0'"},
      {"train --steps -3", "'-3'"},
      {"train --steps 1.5", "'1.5'"},
      {"train --seed 99999999999999999999", "--seed"},
      {"train --threads 0", "--threads"},
      {"train --best acuracy", "did you mean 'accuracy'"},
      {"train --fresh head.*", "matches no tensor"},
      {"train --resume --overwrite", "exclude"}};
  for (const auto &[Line, Cause] : Cases) {
    EXPECT_THAT(expect(2, Line), mentions(Cause));
    EXPECT_EQ(Out, "");
  }
  EXPECT_FALSE(fs::exists("runs/toy"));
}

TEST_F(Training, ALaterFlagWins) {
  expect(0, "train --steps 9 --set rate=1 --steps=2 --set rate=0.25");
  EXPECT_THAT(stepsOf(lines(false)), ElementsAre(1, 2));
  EXPECT_EQ(lines(false).front()["rate"], 0.25);
}

TEST_F(Training, HelpListsFlagsAndOptions) {
  for (const char *Line : {"--help", "train -h"}) {
    expect(0, Line);
    EXPECT_THAT(Out, mentions("--stop-after", "rate=0.0625", "dir=data"));
  }
}

} // namespace
} // namespace ingot::runtime::test
