#include "runtime/trainer/replicas/Bandwidth.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <chrono>

namespace ingot::runtime {

static constexpr uint64_t Smallest = 1 << 10, Largest = 64 << 20;

static abi::CommandList allReduceOf(uint64_t Bytes) {
  abi::CommandList List;
  abi::Collective &Sum = *List.add_commands()->mutable_collective();
  Sum.set_kind(abi::Collective::ALL_REDUCE);
  Sum.set_type(abi::F32);
  Sum.mutable_source()->set_arena(abi::PERSISTENT);
  Sum.mutable_source()->set_bytes(Bytes);
  *Sum.mutable_target() = Sum.source();
  List.add_commands()->mutable_wait();
  return List;
}

/// \p Model's target and replicas, with no kernel and one buffer.
static abi::Program probeFor(const abi::Program &Model) {
  abi::Program Probe = Model;
  Probe.clear_kernels();
  Probe.clear_init_model();
  Probe.clear_init_optimizer();
  Probe.clear_shorter();
  Probe.clear_evaluate();
  Probe.mutable_recipe()->clear_memory();
  std::ranges::fill(*Probe.mutable_arena_bytes(), 0);
  Probe.set_arena_bytes(abi::PERSISTENT, Largest);
  *Probe.mutable_train() = allReduceOf(Largest);
  return Probe;
}

/// The mean seconds for one all-reduce of \p Bytes.
static double timeAllReduce(Device &Dev, uint64_t Bytes, unsigned Replicas) {
  abi::CommandList Commands = allReduceOf(Bytes);
  std::unique_ptr<PreparedList> List = Dev.prepare(Commands);
  // Returns what the runs make of a last element of First. The rest are zeros.
  auto Run = [&](uint64_t Times, float First) {
    std::span Last(&First, 1);
    Dev.upload(abi::PERSISTENT, Bytes - sizeof(float), std::as_bytes(Last));
    for (uint64_t I = 0; I < Times; ++I)
      List->run();
    Dev.download(abi::PERSISTENT, Bytes - sizeof(float),
                 std::as_writable_bytes(Last));
    return First;
  };

  // These also connect the replicas, bring them into step and record a graph.
  if (float Sum = Run(1, 1); Sum != static_cast<float>(Replicas))
    throw Error("an all-reduce of {} ones gave {}", Replicas, Sum);
  Run(1, 0);

  uint64_t Times = std::clamp<uint64_t>(Largest / Bytes, 3, 50);
  auto Start = std::chrono::steady_clock::now();
  Run(Times, 0);
  std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Start;
  return Taken.count() / Times;
}

std::string measureAllReduce(const abi::Program &Model,
                             const DeviceMaker &MakeDevice) {
  unsigned Replicas = Model.recipe().replicas();
  if (Replicas < 2)
    throw Error("there is nothing to measure with one replica; build the model "
                "with -D replicas=N, or run `ingot topo --measure`");
  abi::Program Probe = probeFor(Model);
  std::unique_ptr<Device> Dev = MakeDevice(Probe);

  std::string Text =
      fmt::format("\nAll-reduce of f32 between {} replicas, through {}:\n\n"
                  "{:>8}{:>12}{:>17}{:>11}\n",
                  Replicas, Dev->traits().Collectives, "Size", "Time (us)",
                  "Algorithm GB/s", "Bus GB/s");
  for (uint64_t Bytes = Smallest; Bytes <= Largest; Bytes *= 4) {
    double Seconds = timeAllReduce(*Dev, Bytes, Replicas);
    double Rate = Bytes / Seconds / 1e9;
    bool Mebi = Bytes >= 1 << 20;
    // In a ring, each replica sends 2(N - 1) / N times the message.
    Text +=
        fmt::format("{:>4} {}{:>12.1f}{:>17.3f}{:>11.3f}\n",
                    Bytes >> (Mebi ? 20 : 10), Mebi ? "MiB" : "KiB",
                    Seconds * 1e6, Rate, Rate * 2 * (Replicas - 1) / Replicas);
  }
  return Text;
}

} // namespace ingot::runtime
