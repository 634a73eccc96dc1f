/// \file
/// The profiler's arithmetic and verdicts, on times that are made up.

#include "runtime/trainer/profile/ChromeTrace.h"
#include "runtime/trainer/profile/Summary.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace ingot::runtime::profile {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

static Instant at(int Milliseconds) {
  return Instant(std::chrono::milliseconds(Milliseconds));
}

/// Its time and work are shared equally among \p Locations.
static void addLaunch(abi::Command &Command, const char *Kernel,
                      const std::vector<const char *> &Locations) {
  Command.mutable_launch();
  Command.mutable_work()->set_kernel(Kernel);
  Command.mutable_work()->set_bytes(1e3);
  for (const char *Location : Locations) {
    abi::Work::Part &Part = *Command.mutable_work()->add_parts();
    Part.set_layer("h.0");
    Part.set_phase(abi::Work::BACKWARD);
    Part.set_location(Location);
    Part.set_time(1.0 / Locations.size());
    Part.set_flops(1e6 * Part.time());
  }
}

/// Three runs of a launch; a launch; a collective beside a launch; a wait.
static const abi::CommandList &stepList() {
  static const abi::CommandList List = [] {
    abi::CommandList Made;
    abi::Loop &Loop = *Made.add_commands()->mutable_loop();
    Loop.set_times(3);
    addLaunch(*Loop.add_commands(), "map_0", {"m.ingot:7:3"});
    addLaunch(*Made.add_commands(), "row_1", {"m.ingot:7:20"});
    Made.add_commands()->mutable_collective();
    addLaunch(*Made.add_commands(), "matmul_2", {"m.ingot:9:3", "m.ingot:7:3"});
    Made.add_commands()->mutable_wait();
    return Made;
  }();
  return List;
}

/// On a coarse timeline, the device is idle from 100 to 150, computes until
/// 200 but for 4 ms that it lends, and waits until 230.
static StepTimes coarseStep(const HostTimes &Host) {
  static const Timeline Coarse(stepList(), 0, /*Detailed=*/false);
  return {.Number = 8,
          .Layout = &Coarse,
          .Since = at(100),
          .Host = Host,
          .Moments = {{at(150)},
                      {at(190)},
                      {at(229)},
                      {at(200), std::chrono::milliseconds(4)},
                      {at(230), std::chrono::milliseconds(1)}}};
}

TEST(Timeline, SetsOnlyCollectivesApartUnlessDetailed) {
  Timeline Coarse(stepList(), 10, /*Detailed=*/false);
  auto Is = [](Stretch::Kind What, unsigned From, unsigned To) {
    return FieldsAre(What, From, To, testing::_, 1);
  };
  EXPECT_THAT(Coarse.stretches(), ElementsAre(Is(Stretch::Commands, 0, 1),
                                              Is(Stretch::Collective, 1, 2),
                                              Is(Stretch::Commands, 1, 3),
                                              Is(Stretch::Wait, 3, 4)));
  EXPECT_EQ(Coarse.list().commands().rbegin()->mark().index(), 14U);
}

TEST(Timeline, LeavesTheCommandsAsTheyWere) {
  for (bool Detailed : {false, true}) {
    abi::CommandList List = Timeline(stepList(), 0, Detailed).list();
    auto DropMarks = [](auto &Commands) {
      Commands.erase(std::remove_if(Commands.begin(), Commands.end(),
                                    std::mem_fn(&abi::Command::has_mark)),
                     Commands.end());
    };
    DropMarks(*List.mutable_commands());
    DropMarks(*List.mutable_commands(0)->mutable_loop()->mutable_commands());
    EXPECT_EQ(List.SerializeAsString(), stepList().SerializeAsString());
  }
}

TEST(Split, CountsEachMomentOnceAndLeavesOutPauses) {
  EXPECT_THAT(splitOf(coarseStep({.Paused = {at(102), at(112)},
                                  .Agreed = {at(115), at(120)},
                                  .Fetched = {at(120), at(148)}})),
              FieldsAre(28, 46, 5 + 4 + 30, 7));
}

TEST(Split, CountsOnlyTheWaitThatAStepInFlightDidNotHide) {
  EXPECT_THAT(splitOf(coarseStep({.Paused = {at(1), at(9)},
                                  .Agreed = {at(20), at(30)},
                                  .Fetched = {at(30), at(149)}})),
              FieldsAre(49, 46, 34, 1));
}

TEST(Split, BlamesAWaitOnWhatTheLastReplicaWasDoing) {
  std::vector<Split> Replicas = {{0, 10, 42, 1}, {40, 10, 2, 1}};
  EXPECT_THAT(splitOfJob(Replicas), FieldsAre(40, 10, 2, 1));
  // One ends this step late, and the other will wait for that in the next.
  Replicas = {{0, 10, 2, 1}, {0, 30, 3, 0}};
  EXPECT_THAT(splitOfJob(Replicas), FieldsAre(0, 20, 2, 1));
}

TEST(Rows, JoinALinesSharesAndCountEveryRun) {
  Timeline Detailed(stepList(), 0, /*Detailed=*/true);
  std::vector<double> Times = {4, 2, 3, 50, 10, 60};
  EXPECT_THAT(
      makeRows(Detailed, Times),
      ElementsAre(
          FieldsAre("h.0", "m.ingot:7", abi::Work::BACKWARD, 14, 4.5e6, 4.5e3,
                    5,
                    ElementsAre(FieldsAre("map_0", 6), FieldsAre("matmul_2", 5),
                                FieldsAre("row_1", 3))),
          FieldsAre("h.0", "m.ingot:9", abi::Work::BACKWARD, 5, 0.5e6, 0.5e3, 1,
                    ElementsAre(FieldsAre("matmul_2", 5)))));
}

static Profile profileOf(std::vector<Split> Replicas) {
  Split Job = splitOfJob(Replicas);
  return {.FirstStep = 5,
          .Steps = 10,
          .Job = Job,
          .Replicas = std::move(Replicas),
          .Limit = {.Flops = 100e9, .Bytes = 20e9},
          .Rows = {{"up", "a/m.ingot:3", abi::Work::FORWARD, 50, 4e9, 1e8, 1},
                   {"", "a/m.ingot:9", abi::Work::UPDATE, 10, 0, 1e8, 1}}};
}

static auto says(const char *Kind, const char *First, const char *Second) {
  return FieldsAre(Kind, AllOf(HasSubstr(First), HasSubstr(Second)));
}

TEST(Verdict, NamesALossFromAFifthOfAStep) {
  EXPECT_THAT(
      judge(profileOf({{19, 80, 0, 1}}), {}),
      says("compute", "80% of a step, at 50% of the ceiling", "--threads"));
  EXPECT_THAT(judge(profileOf({{20, 80, 0, 0}}), {}),
              says("data", "20% of a step:", "faster disk"));
  EXPECT_THAT(judge(profileOf({{25, 45, 0, 30}}), {}),
              says("host", "30%", "`batch`"));
}

TEST(Verdict, TellsASlowLinkFromASlowReplica) {
  EXPECT_THAT(judge(profileOf({{0, 40, 60, 0}, {0, 42, 58, 0}}), {}),
              says("communication", "58%", "raise `batch`"));
  Profile Uneven = profileOf({{0, 40, 60, 0}, {0, 98, 2, 0}});
  EXPECT_EQ(Uneven.slowest(), 1U);
  EXPECT_THAT(judge(Uneven, {}),
              says("straggler", "replica 1 computes for 98.0", "--threads"));
  EXPECT_THAT(judge(profileOf({{0, 40, 60, 0}, {58, 40, 2, 0}}), {}),
              says("data", "58%", "most on replica 1"));
}

TEST(Verdict, SuggestsWhatSuitsTheJob) {
  auto Advice = [](const Profile &Found, const profile::Setup &Job) {
    return judge(Found, Job).Text;
  };
  Profile Starved = profileOf({{50, 50, 0, 0}});
  EXPECT_THAT(Advice(Starved, {.DataIsRemote = true}),
              HasSubstr("INGOT_CACHE_SIZE"));
  EXPECT_THAT(Advice(Starved, {.DecodesImages = true}),
              HasSubstr("smaller images"));
  EXPECT_THAT(
      Advice(profileOf({{0, 40, 60, 0}, {0, 40, 60, 0}}), {.Shards = true}),
      HasSubstr("`shard = false`"));

  Profile Busy = profileOf({{0, 100, 0, 0}, {0, 100, 0, 0}});
  EXPECT_THAT(Advice(Busy, {.HasBudget = true}), HasSubstr("raise `memory`"));
  Busy.Limit.HasFasterTypes = true;
  EXPECT_THAT(Advice(Busy, {.OnGpu = true}), HasSubstr("`precision = bf16`"));
  Busy.Rows[1].Milliseconds = 45;
  EXPECT_THAT(Advice(Busy, {}), HasSubstr("45%, so try `shard = true`"));
}

TEST(Summary, ShowsTheRateThatIsNearerItsCeiling) {
  Profile Found = profileOf({{40, 60, 0, 0}});
  EXPECT_THAT(
      toText(Found, {}),
      AllOf(ContainsRegex("up +m.ingot:3 +forward +50.000 +50.0% +80.0 "
                          "GFLOP/s +80%"),
            ContainsRegex("m.ingot:9 +update +10.000 +10.0% +10.0 GB/s +50%")));
  Found.Limit = {};
  EXPECT_THAT(toText(Found, {}), AllOf(ContainsRegex("80.0 GFLOP/s +-\n"),
                                       HasSubstr("ceiling: unknown")));
}

TEST(Summary, KeepsAnyNameValidJson) {
  Profile Found = profileOf({{40, 60, 0, 0}});
  Found.Rows[0].Layer = "a\"\n\xff";
  nlohmann::json Row = nlohmann::json::parse(toJson(Found, {}))["rows"][0];
  EXPECT_EQ(Row["layer"], "a\"\n\uFFFD");
  EXPECT_EQ(Row["gflops"], 80);
}

TEST(ChromeTrace, PutsEachSliceOnItsTrack) {
  std::vector<Prefetcher::Read> Reads = {{1, {at(10), at(20)}},
                                         {1, {at(90), at(140)}}};
  std::vector<std::string> Parts = {traceReplica(
      3, at(100), {coarseStep({{}, {}, {at(120), at(148)}})}, Reads)};
  nlohmann::json Trace = nlohmann::json::parse(joinTraces(Parts));
  std::map<int, std::string> Tracks;
  std::vector<std::string> Slices;
  for (const nlohmann::json &Event : Trace["traceEvents"]) {
    if (Event["name"] == "thread_name")
      Tracks[Event["tid"]] = Event["args"]["name"];
    if (Event["ph"] == "X")
      Slices.push_back(fmt::format("{}: {} {}+{}", Tracks.at(Event["tid"]),
                                   Event["name"].get<std::string>(),
                                   Event["ts"].get<int>() / 1000,
                                   Event["dur"].get<int>() / 1000));
  }
  EXPECT_THAT(Slices,
              ElementsAre("steps: step 8 0+130", "loader: fetch a batch 20+28",
                          "compute: kernels 50+40",
                          "collectives: all-reduce 90+39",
                          "compute: kernels 90+10",
                          "compute: wait for collectives 100+30",
                          "loader thread 1: read 0+40"));
}

} // namespace ingot::runtime::profile
