/// \file
/// A whole trainer on the engine alone, for slope.ingot. It prints the weight
/// after each step.

#include "runtime/abi/Names.h"
#include "runtime/engine/Devices.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Step.h"

#include <array>
#include <cstdio>

using namespace ingot;
using namespace ingot::runtime;

extern "C" const abi::Image IngotImage;

int main() try {
  constexpr uint64_t Steps = 3;
  constexpr std::array<float, 2> Batch{2, 4};

  abi::Program Program = parseProgram(IngotImage);
  Executor Exec(Program,
                chooseDevice(IngotImage, Program, /*Threads=*/1)(Program));
  Step Model(Exec, /*Seed=*/0, Steps);
  Model.initialize(Program.init_model());
  Model.initialize(Program.init_optimizer());
  for (uint64_t Number = 0; Number < Steps; ++Number) {
    std::byte *Inputs = Model.stage({.Number = Number, .Rows = Batch.size()});
    std::memcpy(Inputs + Exec.tensor(abi::ROLE_INPUT, "x").slice().offset(),
                Batch.data(), sizeof(Batch));
    Model.submit(Program.train());
    Model.collect();
    std::printf("norm %g, weight %g\n",
                Model.read<float>(Model.report(abi::report::GradNorm)),
                Exec.get<float>(Exec.tensor(abi::ROLE_PARAMETER, "w")));
  }
} catch (const std::exception &Failure) {
  std::puts(Failure.what());
  return 1;
}
