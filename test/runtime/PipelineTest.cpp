/// \file
/// The training loop on a device that works behind the host's back.

#include "runtime/engine/core/Program.h"
#include "runtime/engine/cpu/CpuDevice.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/cli/Flags.h"
#include "runtime/trainer/loop/Commands.h"
#include "test/runtime/ToyRun.h"

#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>
#include <csignal>
#include <deque>

namespace ingot::runtime::test {
namespace {

/// When a submitted batch runs: the two ends of what a GPU may do.
enum class Pace { AtOnce, WhenCollected };

/// A CPU with room for two batches. Adds to \p Calls an 's' for each submit(),
/// a 'c' for each collect(), and a '|' for each run of transfers.
class DeferredDevice final : public Device {
public:
  DeferredDevice(const abi::Program &Program, Pace When, std::string &Calls)
      : Cpu(makeCpuDevice(Program, toyKernels(), 1)), When(When), Calls(Calls) {
  }

  void upload(abi::Arena Arena, uint64_t Offset,
              std::span<const std::byte> Bytes) override {
    expectIdle();
    Cpu->upload(Arena, Offset, Bytes);
  }
  void download(abi::Arena Arena, uint64_t Offset,
                std::span<std::byte> Bytes) override {
    expectIdle();
    Cpu->download(Arena, Offset, Bytes);
  }
  void fill(abi::Arena Arena, std::byte Value) override {
    expectIdle();
    Cpu->fill(Arena, Value);
  }
  std::unique_ptr<PreparedList> prepare(const abi::CommandList &List) override {
    return Cpu->prepare(List);
  }

  void readMarks(uint32_t, std::span<Moment>) override { FAIL(); }
  unsigned markPeriod() const override { return depth(); }
  Ceiling measureCeiling() override { return {}; }
  DeviceTraits traits() const override { return {"", false}; }

  size_t depth() const override { return 2; }

  std::span<std::byte> stage() override {
    EXPECT_LT(Queue.size(), depth());
    // Whatever the host leaves unwritten shows.
    Staged.assign(Cpu->stage().size(), std::byte{0xff});
    return Staged;
  }

  void submit(PreparedList &List) override {
    Calls += 's';
    Queue.push_back({&List, std::move(Staged)});
    if (When == Pace::AtOnce)
      perform(Queue.back());
  }

  std::span<const std::byte> collect() override {
    Calls += 'c';
    if (When == Pace::WhenCollected)
      perform(Queue.at(0));
    Collected = std::move(Queue.at(0).Bytes);
    Queue.pop_front();
    return Collected;
  }

private:
  struct Batch {
    PreparedList *List;
    std::vector<std::byte> Bytes; ///< Its inputs, and then its reports.
  };

  void perform(Batch &Next) {
    Cpu->upload(abi::INPUT, 0, Next.Bytes);
    Next.List->run();
    std::span<const std::byte> Reports = Cpu->collect();
    Next.Bytes.assign(Reports.begin(), Reports.end());
  }

  void expectIdle() {
    EXPECT_TRUE(Queue.empty());
    if (!Calls.ends_with('|'))
      Calls += '|';
  }

  std::unique_ptr<Device> Cpu;
  Pace When;
  std::string &Calls;
  std::deque<Batch> Queue;
  std::vector<std::byte> Staged;
  std::vector<std::byte> Collected;
};

class Pipeline : public ToyRun, public testing::WithParamInterface<Pace> {
protected:
  /// Trains into "deferred", and returns the error.
  std::string trainDeferred(const std::string &Flags) {
    std::string Line = "toy train --out deferred " + Flags;
    std::vector<const char *> Arguments;
    for (std::string_view Word : split(Line, ' '))
      Arguments.push_back(std::to_address(Word.begin()));
    std::ranges::replace(Line, ' ', '\0');
    Request Asked = parseFlags(Program, Arguments);
    Calls.clear();
    Executor Exec(Program,
                  std::make_unique<DeferredDevice>(Program, GetParam(), Calls));
    testing::internal::CaptureStderr();
    std::string Failure =
        errorOf([&] { train(Exec, Asked.Model, Asked.Train); });
    Err = testing::internal::GetCapturedStderr();
    return Failure;
  }

  /// Expects the same files as from the plain CPU, and returns the error.
  std::string expectSameRun(int Status, const std::string &Flags) {
    expect(Status, "train " + Flags);
    std::string Failure = trainDeferred(Flags);
    EXPECT_EQ(snapshot("deferred"), snapshot("runs/toy")) << Flags;
    return Failure;
  }

  uint64_t savedStep() {
    return openCheckpoint("deferred/checkpoint.ckpt").Facts.Batches;
  }

  std::string Calls;
};

TEST_P(Pipeline, LeavesTheSameFiles) {
  addToyEvaluation(Program, 2);
  for (std::string Flags :
       {"--seed 3", "--steps 1", "--validate-every 1 --save-every 0",
        "--validate-every 3 --save-every 4", "--stop-after 0",
        "--validate-every 0 --save-every 0 --stop-after 7"})
    EXPECT_EQ(expectSameRun(0, "--overwrite " + Flags), "(no error)");
  EXPECT_EQ(savedStep(), 7U);
  EXPECT_EQ(expectSameRun(0, "--resume"), "(no error)");
}

TEST_P(Pipeline, DrainsOnlyToValidateAndSave) {
  putSamples("data/v", 9);
  trainDeferred("--steps 7 --validate-every 0 --save-every 4");
  // Two lists that initialize, four steps, three steps, and three batches of
  // validation.
  EXPECT_EQ(Calls, "|scsc"
                   "sscscscc|sscscc"
                   "sscscc|");
}

TEST_P(Pipeline, ABadLabelNamesItsOwnStepAndSample) {
  Program.mutable_recipe()->set_shuffle(false);
  patch("data/label.npy", 6, 12);
  patch("data/label.npy", 9, 13);
  EXPECT_THAT(expectSameRun(1, "--validate-every 0 --save-every 0"),
              mentions("step 2: label 12", "sample 6 of"));
  // The step behind it is drained, and the one before it saved.
  EXPECT_EQ(Calls, "|scsc"
                   "sscscc|");
  EXPECT_EQ(savedStep(), 1U);
}

TEST_P(Pipeline, ABadValidationLabelNamesItsOwnSample) {
  patch("data/vlabel.npy", 1, -1);
  EXPECT_THAT(expectSameRun(1, "--steps 2"),
              mentions("validation: label -1", "sample 1 of"));
}

TEST_P(Pipeline, NoStepAfterABadGradientIsLogged) {
  Program.mutable_recipe()->set_shuffle(false);
  patch("data/x.npy", 2 * 9, NAN);
  EXPECT_THAT(expectSameRun(1, "--validate-every 0 --save-every 2"),
              mentions("step 3: the gradient", "holds step 2"));
  EXPECT_TRUE(Calls.ends_with("|sscc|")) << Calls;
}

TEST_P(Pipeline, ASignalFinishesTheStepsInFlightAndSaves) {
  std::string Flags = "--validate-every 0 --save-every 0";
  expect(0, "train " + Flags);
  toyObserver() = [](const ToyBatch &Batch) {
    if (Batch.Training && Batch.Number == 6)
      (void)std::raise(SIGTERM);
  };
  trainDeferred(Flags);
  // A late device meets the signal in step 7 with step 8 already queued.
  uint64_t Last = GetParam() == Pace::AtOnce ? 7 : 8;
  EXPECT_EQ(savedStep(), Last);
  EXPECT_THAT(Err, mentions(fmt::format("stopped after step {}", Last)));
  EXPECT_THAT(valuesOf<int64_t>(asText(tensorsIn("deferred/weights.safetensors")
                                           .Tensors.at("seen")
                                           .Runs.front()
                                           .Bytes)),
              testing::ElementsAre(4 * Last));
  trainDeferred("--resume");
  EXPECT_EQ(snapshot("deferred"), snapshot("runs/toy"));
}

TEST_P(Pipeline, NoTimeCountsTowardsTwoSteps) {
  using Clock = std::chrono::steady_clock;
  // Steps must dominate the run for counting them twice to show.
  toyObserver() = [](const ToyBatch &) {
    for (auto End = Clock::now() + std::chrono::milliseconds(2);
         Clock::now() < End;)
      ;
  };
  Clock::time_point Start = Clock::now();
  trainDeferred("--steps 40 --validate-every 0 --save-every 0");
  std::chrono::duration<double, std::milli> Whole = Clock::now() - Start;
  double Sum = 0;
  for (const nlohmann::json &Line : logOf("deferred"))
    Sum += Line.value("step_ms", 0.0);
  EXPECT_GT(Sum, 40 * 2 - 1);
  EXPECT_LE(Sum, Whole.count());
}

INSTANTIATE_TEST_SUITE_P(, Pipeline,
                         testing::Values(Pace::AtOnce, Pace::WhenCollected),
                         [](const auto &Info) {
                           return Info.param == Pace::AtOnce ? "AtOnce"
                                                             : "WhenCollected";
                         });

} // namespace
} // namespace ingot::runtime::test
