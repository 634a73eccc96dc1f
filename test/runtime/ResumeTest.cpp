#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/checkpoint/RunOwner.h"
#include "test/runtime/ToyRun.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <sys/resource.h>

#include <csignal>

namespace fs = std::filesystem;

namespace ingot::runtime::test {
namespace {

class Resuming : public ToyRun {
protected:
  uint64_t savedStep(const std::string &Folder) {
    return openCheckpoint(Folder + "/checkpoint.ckpt").Facts.Batches;
  }

  /// Calls \p Action inside training step \p Step.
  static void during(int64_t Step, const std::function<void()> &Action) {
    toyObserver() = [=](const ToyBatch &Batch) {
      if (Batch.Training && Batch.Number == Step - 1)
        Action();
    };
  }
};

TEST_F(Resuming, ContinuesBitForBitFromAnyStep) {
  std::string Flags = " --seed 3 --steps 9 --set rate=0.3 --validate-every 2 "
                      "--save-every 4 --best accuracy";
  expect(0, "train --out whole" + Flags);
  for (int Stop = 0; Stop < 9; ++Stop) {
    expect(0, "train --overwrite --stop-after " + std::to_string(Stop) + Flags);
    EXPECT_EQ(savedStep("runs/toy"), Stop);
    // The checkpoint supplies what the flags do not.
    expect(0, "train --resume" + (Stop % 2 ? Flags : ""));
    EXPECT_EQ(snapshot("runs/toy"), snapshot("whole")) << Stop;
  }
}

TEST_F(Resuming, RecoversFromAKill) {
  std::string Flags = " --resume --save-every 5";
  expect(0, "train --out whole" + Flags);
  for (int Step : {1, 4, 6, 14, 20}) {
    fs::remove_all("runs");
    fs::remove_all("killed");
    during(Step, [] { fs::copy("runs/toy", "killed"); });
    expect(0, "train" + Flags);
    toyObserver() = nullptr;
    put("killed/metrics.jsonl", slurp("killed/metrics.jsonl") + "{\"step\": 1");
    put("killed/checkpoint.ckpt.partial", "INGOT");
    expect(0, "train --out killed" + Flags);
    EXPECT_EQ(snapshot("killed"), snapshot("whole")) << Step;
  }
}

TEST_F(Resuming, ASignalFinishesTheStepAndSaves) {
  expect(0, "train --out whole");
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    during(7, [=] { (void)std::raise(Signal); });
    EXPECT_THAT(expect(128 + Signal, "train --overwrite"),
                mentions("stopping", "after step 7"));
    EXPECT_EQ(savedStep("runs/toy"), 7U);
    expect(0, "train --resume");
    EXPECT_EQ(snapshot("runs/toy"), snapshot("whole"));
  }
}

TEST_F(Resuming, AFullDiskLosesNothing) {
  expect(0, "train --out whole --save-every 1 --validate-every 0");
  size_t CheckpointBytes = fs::file_size("whole/checkpoint.ckpt");
  auto Handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit Usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &Usual), 0);
  // The first limit is met inside a checkpoint, the second inside the events.
  for (rlim_t Bytes : {CheckpointBytes - 100, CheckpointBytes + 100}) {
    during(2, [&] {
      rlimit Tight = {Bytes, Usual.rlim_max};
      ::setrlimit(RLIMIT_FSIZE, &Tight);
    });
    int Status = run("train --overwrite --save-every 1 --validate-every 0");
    ::setrlimit(RLIMIT_FSIZE, &Usual);
    toyObserver() = nullptr;
    EXPECT_EQ(Status, 1);
    EXPECT_THAT(Err, mentions("cannot write", Bytes < CheckpointBytes
                                                  ? "checkpoint.ckpt.partial"
                                                  : "tfevents"));
    EXPECT_TRUE(slurp("runs/toy/metrics.jsonl").ends_with("}\n"));
    EXPECT_THAT(expect(0, "train --resume"), mentions("resuming after step"));
    EXPECT_EQ(snapshot("runs/toy"), snapshot("whole"));
  }
  (void)std::signal(SIGXFSZ, Handler);
}

TEST_F(Resuming, DoesNothingToAFinishedRun) {
  expect(0, "train");
  auto Before = snapshot("runs/toy");
  auto Written = fs::last_write_time("runs/toy/checkpoint.ckpt");
  fs::remove_all("data");
  EXPECT_THAT(expect(0, "train --resume"), mentions("nothing to do"));
  EXPECT_EQ(fs::last_write_time("runs/toy/checkpoint.ckpt"), Written);
  EXPECT_EQ(snapshot("runs/toy"), Before);

  fs::remove("runs/toy/weights.safetensors");
  expect(0, "train --resume");
  EXPECT_EQ(snapshot("runs/toy"), Before);
}

TEST_F(Resuming, SparesWeightsThatHaveNoCheckpoint) {
  expect(0, "train");
  for (const fs::path &Path : RunFolder("runs/toy").checkpoints())
    fs::remove(Path);
  fs::remove("runs/toy/weights.safetensors");
  auto Before = snapshot("runs/toy");
  EXPECT_THAT(expect(1, "train --resume"), mentions("no checkpoint"));
  EXPECT_EQ(snapshot("runs/toy"), Before);
}

TEST_F(Resuming, StopAfterCountsTheWholeRun) {
  expect(0, "train --stop-after 5");
  EXPECT_THAT(expect(0, "train --resume --stop-after 5"), mentions("nothing"));
  expect(0, "train --resume --stop-after 7");
  EXPECT_EQ(savedStep("runs/toy"), 7U);
}

TEST_F(Resuming, SaysWhatChanges) {
  expect(0, "train --set rate=0.01");
  EXPECT_THAT(expect(1, "train --resume --seed 1"), mentions("has seed 0"));
  EXPECT_THAT(expect(1, "train --resume --steps 10"), mentions("made 20"));
  EXPECT_THAT(expect(1, "train --resume --best accuracy"),
              mentions("min:loss"));
  fs::rename("data", "100%\xff");
  EXPECT_THAT(
      expect(0, "train --resume --steps 30 --stop-after 25 --set dir=100%\xff"),
      mentions("from 20 to 30 steps", "'dir' changes from data to 100%",
               "'rate' stays 0.01"));
  expect(0, "train --resume --weights gone.safetensors");
  EXPECT_EQ(savedStep("runs/toy"), 30U);
}

TEST_F(Resuming, RefusesAnotherModelOrOtherData) {
  expect(0, "train --stop-after 3");
  auto Before = snapshot("runs/toy");
  Program = toyProgram(8, 3);
  addTensor(Program, "extra", abi::ROLE_STATE, abi::U8, {5});
  Program.mutable_tensors(1)->set_role(abi::ROLE_PARAMETER);
  EXPECT_THAT(expect(1, "train --resume"),
              mentions("batch is 8 in the model, but 4",
                       "weight' is f32[3] in the model, but f32[2]",
                       "extra' is u8[5] in the model, but missing",
                       "'frozen/bias' is missing in the model"));
  Program = toyProgram();
  putSamples("data/", 12);
  EXPECT_THAT(expect(1, "train --resume"), mentions("12 samples", "had 11"));
  EXPECT_EQ(snapshot("runs/toy"), Before);
}

TEST_F(Resuming, DetectsAnyFlippedByteAndAnyCut) {
  expect(0, "train --stop-after 3");
  const std::string Good = slurp("runs/toy/checkpoint.ckpt");
  for (size_t At = 0; At < Good.size(); ++At) {
    std::string Flipped = Good;
    Flipped[At] ^= 1 << At % 8;
    for (const std::string &Bad : {Flipped, Good.substr(0, At)}) {
      put("bad/checkpoint.ckpt", Bad);
      ASSERT_THAT(errorOf([&] { savedStep("bad"); }), mentions("is damaged"));
    }
  }
}

TEST_F(Resuming, RefusesANewerVersion) {
  expect(0, "train --stop-after 3");
  std::string File = slurp("runs/toy/checkpoint.ckpt");
  File.resize(File.size() - 8);
  File[8] = 99;
  put("runs/toy/checkpoint.ckpt",
      File + bytesOf<uint64_t>({XXH3_64bits(File.data(), File.size())}));
  EXPECT_THAT(expect(1, "train --resume"), mentions("version 99", "newer"));
}

TEST_F(Resuming, TwoRunsCannotShareAFolder) {
  RunOwner Other(RunFolder("runs/toy"), "");
  for (const char *Line : {"train", "train --resume", "train --overwrite"})
    EXPECT_THAT(expect(1, Line), mentions("in use by another run"));
}

} // namespace
} // namespace ingot::runtime::test
