/// \file
/// What accumulation, loss scaling and precision ask of the runtime.

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/cpu/CpuDevice.h"
#include "test/runtime/ToyRun.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstring>

using Json = nlohmann::json;
using testing::ElementsAre;

namespace ingot::runtime::test {
namespace {

TEST(Loop, RunsItsCommandsInOrderBetweenTheOthers) {
  abi::Program Program = emptyProgram();
  abi::Slice Digits =
      addTensor(Program, "digits", abi::ROLE_SCRATCH, abi::I64).slice();
  auto Launch = [&](abi::Command *Command, int Digit) {
    Command->mutable_launch()->set_kernel(Program.kernels_size());
    *Command->mutable_launch()->add_arguments() = Digits;
    Program.add_kernels()->set_groups(Digit);
  };
  abi::CommandList &List = *Program.mutable_train();
  Launch(List.add_commands(), 1);
  for (int Times : {3, 0, 2}) {
    abi::Loop &Loop = *List.add_commands()->mutable_loop();
    Loop.set_times(Times);
    Launch(Loop.add_commands(), 2);
    Launch(Loop.add_commands(), 3 + Times);
  }
  Launch(List.add_commands(), 9);
  verifyProgram(Program);
  std::vector<abi::CpuKernel> Append(
      Program.kernels_size(),
      [](void *const *Arguments, int64_t, int64_t Digit, void *) {
        int64_t &Number = *static_cast<int64_t *>(Arguments[0]);
        Number = Number * 10 + Digit;
      });
  Executor Exec(Program, makeCpuDevice(Program, Append.data(), 1));
  Exec.run(List);
  EXPECT_EQ(Exec.get<int64_t>(Program.tensors(0)), 126262625259);
}

TEST(Verifying, RefusesMisplacedCommandsAndMisfitSlices) {
  abi::Program Program = toyProgram();
  Program.mutable_recipe()->set_replicas(2);
  abi::CommandList &List = *Program.mutable_train();
  auto Complaint = [&] { return errorOf([&] { verifyProgram(Program); }); };

  abi::Collective &Work = *List.add_commands()->mutable_collective();
  Work.set_type(abi::F32);
  *Work.mutable_source() = *Work.mutable_target() = Program.tensors(0).slice();
  EXPECT_THAT(Complaint(), mentions("nothing waits"));
  List.add_commands()->mutable_wait();
  EXPECT_EQ(Complaint(), "(no error)");
  Work.set_kind(abi::Collective::ALL_GATHER);
  EXPECT_THAT(Complaint(), mentions("does not fit its slices"));
  Work.mutable_source()->set_bytes(4);

  abi::Command &Inner = *List.add_commands()->mutable_loop()->add_commands();
  EXPECT_THAT(Complaint(), mentions("of an unknown kind"));
  Inner.mutable_launch()->set_kernel(99);
  EXPECT_THAT(Complaint(), mentions("launches no kernel"));
  Inner.mutable_launch()->set_kernel(0);
  abi::Slice &Moving = *Inner.mutable_launch()->add_arguments();
  Moving = Program.tensors(0).slice();
  Moving.add_steps(-16);
  List.mutable_commands()->rbegin()->mutable_loop()->set_times(1000);
  EXPECT_THAT(Complaint(), mentions("moves outside its arena"));
  Moving.clear_steps();

  Program.mutable_tensors(3)->set_sharded(true);
  EXPECT_THAT(Complaint(), mentions("weight.velocity", "has 8 bytes"));
  Program.mutable_recipe()->set_replicas(3);
  EXPECT_THAT(Complaint(), mentions("batch of 4 does not divide among 3"));
}

class Stepping : public ToyRun {
protected:
  void addLossScale() {
    addTensor(Program, abi::LossScale, abi::ROLE_OPTIMIZER, abi::F32);
    addTensor(Program, abi::LossScaleAge, abi::ROLE_OPTIMIZER, abi::I64);
    addTensor(Program, abi::report::LossScale, abi::ROLE_REPORT, abi::F32);
    addTensor(Program, abi::report::Skipped, abi::ROLE_REPORT, abi::I32);
  }

  template <typename T>
  void report(const ToyBatch &Batch, const char *Name, T Value) {
    std::memcpy(Batch.Reports +
                    getTensor(Program, abi::ROLE_REPORT, Name).slice().offset(),
                &Value, sizeof(T));
  }
};

TEST_F(Stepping, AValidationSampleKeepsItsPlaceWhateverTheList) {
  Program.clear_evaluate();
  addToyEvaluation(Program, 3);
  std::vector<std::vector<double>> Calls;
  toyObserver() = [&](const ToyBatch &Batch) {
    Calls.push_back({1.0 * Batch.Number, 1.0 * Batch.FirstSample,
                     1.0 * Batch.Rows, Batch.X[0] * 16.0, Batch.X[7]});
  };
  expect(0, "eval");
  // The last column shows that the fourth row is never filled.
  EXPECT_THAT(Calls, ElementsAre(ElementsAre(0, 0, 3, 0, 0),
                                 ElementsAre(0, 3, 1, 3, 0),
                                 ElementsAre(1, 0, 3, 4, 0)));
  EXPECT_EQ(Json::parse(Out)["loss"], 19.0 / 7);
}

TEST_F(Stepping, SkippedStepsAreAllLoggedButShareLines) {
  addLossScale();
  toyObserver() = [&](const ToyBatch &Batch) {
    report(Batch, abi::report::LossScale, std::ldexp(1.0F, 16 - Batch.Number));
    report<int32_t>(Batch, abi::report::Skipped, Batch.Number < 6);
  };
  expect(0, "train --validate-every 0");
  std::vector<Json> Lines = logOf("runs/toy");
  EXPECT_EQ(Lines[5]["skipped"], Json(true));
  EXPECT_EQ(Lines[6]["skipped"], Json(false));
  EXPECT_EQ(Lines[6]["loss_scale"], 1024);
  EXPECT_THAT(Err, mentions("step 1/20  skipped", "scale 65536\n",
                            "step 6/20  skipped", "scale 2048 (5 skipped"));
}

TEST_F(Stepping, ABadGradientNamesItsParameterAndScale) {
  addLossScale();
  addTensor(Program, "other", abi::ROLE_PARAMETER, abi::F32);
  patch("data/x.npy", 2 * 9, NAN);
  toyObserver() = [&](const ToyBatch &Batch) {
    report(Batch, abi::report::LossScale, 8.0F);
    report<int64_t>(Batch, abi::report::FaultValue, 1);
  };
  EXPECT_THAT(expect(1, "train"),
              mentions("not finite for 'other' at loss scale 8"));
  EXPECT_TRUE(logOf("runs/toy").back()["grad_norm"].is_null());
}

TEST_F(Stepping, ResumesUnderOtherSpeedAndMemorySettings) {
  auto Rebuild = [&](abi::ElementType Frozen) {
    Program = toyProgram();
    addTensor(Program, "table", abi::ROLE_FROZEN, Frozen, {2});
  };
  Rebuild(abi::F32);
  expect(0, "train --stop-after 3");
  Rebuild(abi::F16);
  addLossScale();
  addTensor(Program, "sum", abi::ROLE_SCRATCH, abi::F32);
  expect(0, "train --resume --stop-after 6");
  EXPECT_THAT(slurp("runs/toy/checkpoint.ckpt"),
              testing::AllOf(mentions("loss_scale_age"),
                             testing::Not(mentions("sum"))));
  Rebuild(abi::I32);
  EXPECT_THAT(expect(1, "train --resume"), mentions("table' is i32[2]"));
  Rebuild(abi::F32);
  expect(0, "train --resume");
  expect(0, "train --out whole");
  EXPECT_EQ(slurp("runs/toy/weights.safetensors"),
            slurp("whole/weights.safetensors"));
}

} // namespace
} // namespace ingot::runtime::test
