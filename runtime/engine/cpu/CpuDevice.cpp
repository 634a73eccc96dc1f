#include "runtime/engine/cpu/CpuDevice.h"

#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Unrolling.h"
#include "runtime/engine/cpu/Ceiling.h"
#include "runtime/engine/cpu/CpuList.h"
#include "runtime/engine/cpu/Footprint.h"
#include "runtime/engine/cpu/Pages.h"
#include "runtime/engine/cpu/Processor.h"
#include "runtime/engine/cpu/ThreadPool.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace ingot::runtime {
namespace {

class CpuDevice final : public Device {
public:
  CpuDevice(const abi::Program &Program, const abi::CpuKernel *Functions,
            unsigned Threads, Communicator &Job)
      : Job(Job), Threads(Threads),
        Pool(Threads, scratchBytes(Program),
             Program.keeps_subnormals() ? Subnormals::Kept
                                        : Subnormals::Flushed),
        HasBudget(Program.recipe().memory() != 0) {
    for (int I = 0; I < abi::Arena_ARRAYSIZE; ++I) {
      auto Arena = static_cast<abi::Arena>(I);
      Arenas.emplace_back(
          arenaBytes(Program, Arena),
          fmt::format("the model's {} arena", abi::Arena_Name(Arena)));
    }
    for (const abi::Kernel &Kernel : Program.kernels())
      Kernels.push_back(
          {.Kernel = *Functions++,
           .Groups = static_cast<int64_t>(Kernel.groups()),
           .Grain = static_cast<int64_t>(std::clamp<uint64_t>(
               Kernel.grain(), 1, std::max<uint64_t>(Kernel.groups(), 1)))});
  }

  void upload(abi::Arena Arena, uint64_t Offset,
              std::span<const std::byte> Bytes) override {
    std::copy_n(Bytes.data(), Bytes.size(),
                address(Arena, Offset, Bytes.size()));
  }

  void download(abi::Arena Arena, uint64_t Offset,
                std::span<std::byte> Bytes) override {
    std::copy_n(address(Arena, Offset, Bytes.size()), Bytes.size(),
                Bytes.data());
  }

  void fill(abi::Arena Arena, std::byte Value) override {
    std::ranges::fill(Arenas.at(Arena).bytes(), Value);
  }

  std::unique_ptr<PreparedList> prepare(const abi::CommandList &List) override {
    auto Prepared = std::make_unique<CpuList>(Pool, Job);
    add(List.commands(), *Prepared);
    return Prepared;
  }

  // The host is the device, so a batch is made in place and runs at once.
  size_t depth() const override { return 1; }
  std::span<std::byte> stage() override { return Arenas[abi::INPUT].bytes(); }
  void submit(PreparedList &List) override { List.run(); }
  std::span<const std::byte> collect() override {
    return Arenas[abi::REPORT].bytes();
  }

  void readMarks(uint32_t First, std::span<Moment> Out) override {
    std::copy_n(Marks.begin() + First, Out.size(), Out.begin());
  }
  unsigned markPeriod() const override { return 1; }

  DeviceTraits traits() const override { return {"MPI", true}; }

  Ceiling measureCeiling() override {
    std::span<std::byte> Memory = Arenas[abi::TEMPORARY].bytes();
    size_t Wanted = BeyondCaches;
    if (std::optional<FreeMemory> Free = freeMemory())
      Wanted = std::min(Wanted, Free->Bytes / Job.place().LocalSize / 4);
    std::optional<Pages> Own;
    if (Memory.size() < Wanted && !HasBudget)
      Memory = Own.emplace(Wanted, "measuring the memory's speed").bytes();
    return {.Flops = measureFlops(Pool, Threads),
            .Bytes = measureTraffic(
                Pool, Memory.first(std::min(Memory.size(), BeyondCaches)))};
  }

private:
  void add(const Commands &All, CpuList &List) {
    for (const abi::Command &Command : All) {
      if (Command.has_loop()) {
        List.beginLoop(Command.loop().times());
        add(Command.loop().commands(), List);
        List.endLoop();
      } else if (Command.has_collective()) {
        const abi::Collective &Work = Command.collective();
        List.add(HostCollective{Work.kind(), Work.type(), bytes(Work.source()),
                                bytes(Work.target())});
      } else if (Command.has_wait()) {
        List.add(Sequence::Wait{Command.wait().spared()});
      } else if (Command.has_mark()) {
        size_t Index = Command.mark().index();
        Marks.resize(std::max(Marks.size(), Index + 1));
        List.addMark(Marks[Index], Command.mark().of_collective());
      } else if (!Command.has_launch()) {
        throw Error("invalid program: the command at {} needs a target with a "
                    "library for it",
                    Command.location());
      } else {
        std::vector<void *> Arguments;
        for (const abi::Slice &Slice : Command.launch().arguments())
          Arguments.push_back(bytes(Slice).data());
        List.add(Kernels.at(Command.launch().kernel()), std::move(Arguments),
                 Command.launch());
      }
    }
  }

  std::byte *address(abi::Arena Arena, uint64_t Offset, uint64_t Size) const {
    std::span<std::byte> Bytes = Arenas.at(Arena).bytes();
    checkInArena(Arena, Bytes.size(), Offset, Size);
    return Bytes.data() + Offset;
  }

  std::span<std::byte> bytes(const abi::Slice &Slice) const {
    return {address(Slice.arena(), Slice.offset(), Slice.bytes()),
            Slice.bytes()};
  }

  Communicator &Job;
  unsigned Threads;
  ThreadPool Pool;
  bool HasBudget;
  /// Lists point into it.
  std::deque<Moment> Marks;
  std::vector<Pages> Arenas;
  std::vector<Launch> Kernels; ///< Each without its arguments.
};

} // namespace

std::unique_ptr<Device> makeCpuDevice(const abi::Program &Program,
                                      const abi::CpuKernel *Kernels,
                                      unsigned Threads, Communicator &Job) {
  checkFeatures(Program.cpu(), hostFeatures());
  if (Threads == 0)
    Threads = threadsWithinBudget(Program, usableCores());
  // Arenas are mapped lazily, so a shortage would otherwise show as a kill.
  if (std::optional<FreeMemory> Free = freeMemory())
    checkFits(Program, Threads, Job.place().LocalSize, *Free);
  return std::make_unique<CpuDevice>(Program, Kernels, Threads, Job);
}

} // namespace ingot::runtime
