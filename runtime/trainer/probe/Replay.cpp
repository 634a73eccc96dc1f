#include "runtime/trainer/probe/Replay.h"

#include "runtime/engine/core/Program.h"
#include "runtime/engine/cpu/CpuDevice.h"
#include "runtime/support/Error.h"

namespace ingot::runtime {

Replay::Replay(Executor &Exec, const abi::Image &Image, unsigned Threads)
    : Exec(Exec), Image(Image), Threads(Threads) {
  if (!Probes.ParseFromArray(Image.Program,
                             static_cast<int>(Image.ProgramBytes)))
    throw Error("invalid program: its probes cannot be read");
  for (const abi::Command &Whole : Exec.program().train().commands())
    unroll(Whole, std::bind_front(&Replay::addEvent, this));
  if (std::cmp_not_equal(Numbers.size(), Probes.kernels_size()))
    throw Error("invalid program: it has more probes than kernels");
}

void Replay::addEvent(const abi::Command &Command, Turns Now) {
  if (Command.has_wait())
    return;
  abi::CommandList Alone;
  moveTo(*Alone.add_commands() = Command, Now);
  abi::ProbedKernel *Kernel = nullptr;
  if (Command.has_collective()) {
    Alone.add_commands()->mutable_wait();
  } else {
    int Number = Numbers.try_emplace(&Command, Numbers.size()).first->second;
    if (Number >= Probes.kernels_size())
      throw Error("invalid program: it has more kernels than probes");
    Kernel = &Kernels.emplace_back(Probes.kernels(Number));
    for (abi::ProbedValue &Value : *Kernel->mutable_values())
      if (Value.has_stored())
        moveTo(*Value.mutable_stored(), Now);
  }
  Lists.push_back(Exec.device().prepare(Alone));
  Events.push_back({&Command, Kernel, Lists.back().get()});
}

/// It runs in host memory of its own, so the step's plan stays as it is.
void Replay::runProbe(const abi::ProbedKernel &Kernel,
                      std::vector<ValueRange> &Ranges) {
  abi::Program &Program = *Probes.mutable_program();
  Program.set_arena_bytes(abi::PERSISTENT,
                          Probes.persistent_bytes(Kernel.probe()));
  std::unique_ptr<Device> Host = makeCpuDevice(Program, Image.Kernels, Threads);
  Host->upload(abi::CONSTANT, 0, std::as_bytes(std::span(Program.constants())));
  for (const abi::ProbedValue &Value : Kernel.values()) {
    if (!Value.op().empty())
      continue;
    std::vector<std::byte> Bytes(Value.stored().bytes());
    Exec.device().download(Value.stored().arena(), Value.stored().offset(),
                           Bytes);
    Host->upload(abi::PERSISTENT, Value.probed().offset(), Bytes);
  }
  Host->prepare(Program.evaluate(Kernel.probe()))->run();
  for (size_t Place = 0; const abi::ProbedValue &Value : Kernel.values()) {
    if (!Value.has_stored() && Value.has_probed())
      Ranges[Place] = measureRange(*Host, Value.probed(), Value.type());
    ++Place;
  }
}

std::vector<ValueRange> Replay::run(const Event &Next, bool Within) {
  if (!Next.Kernel) {
    // A collective is timed, and a replica that measures more comes late.
    Exec.job().barrier();
    Next.List->run();
    return {};
  }
  const auto &Values = Next.Kernel->values();
  std::vector<ValueRange> Ranges(Values.size());
  auto MeasureStored = [&](bool Inputs) {
    for (int Place = 0; Place < Values.size(); ++Place)
      if (Values[Place].has_stored() && Values[Place].op().empty() == Inputs)
        Ranges[Place] = measureRange(Exec.device(), Values[Place].stored(),
                                     Values[Place].type());
  };
  // The kernel may overwrite its inputs.
  MeasureStored(/*Inputs=*/true);
  if (Within && Next.Kernel->probe() >= 0)
    runProbe(*Next.Kernel, Ranges);
  Next.List->run();
  MeasureStored(/*Inputs=*/false);

  for (int Place = 0; Within && Place < Values.size(); ++Place)
    if (!Values[Place].has_stored() && !Values[Place].has_probed() &&
        isFloat(toDataType(Values[Place].type())))
      for (uint32_t Operand : Values[Place].operands())
        Ranges[Place].add(Ranges[Operand]);
  return Ranges;
}

} // namespace ingot::runtime
