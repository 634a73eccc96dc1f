#include "runtime/cpu/CpuDevice.h"

#include "runtime/core/Program.h"
#include "runtime/cpu/Cores.h"
#include "runtime/cpu/Pages.h"
#include "runtime/cpu/Processor.h"
#include "runtime/cpu/ThreadPool.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <vector>

namespace ingot::runtime {
namespace {

class CpuList final : public PreparedList {
public:
  explicit CpuList(ThreadPool &Pool) : Pool(Pool) {}

  void add(Launch Work, std::vector<void *> Arguments) {
    Work.Arguments = Tables.emplace_back(std::move(Arguments)).data();
    Launches.push_back(Work);
  }

  void run() override {
    KernelFloatMode Mode;
    for (const Launch &Work : Launches)
      Pool.run(Work);
  }

private:
  ThreadPool &Pool;
  std::vector<std::vector<void *>> Tables;
  std::vector<Launch> Launches;
};

class CpuDevice final : public Device {
public:
  CpuDevice(const abi::Program &Program, const abi::CpuKernel *Functions,
            unsigned Threads, size_t ScratchBytes)
      : Pool(Threads, ScratchBytes) {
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
    auto Prepared = std::make_unique<CpuList>(Pool);
    for (const abi::Command &Command : List.commands()) {
      std::vector<void *> Arguments;
      for (const abi::Slice &Slice : Command.launch().arguments())
        Arguments.push_back(
            address(Slice.arena(), Slice.offset(), Slice.bytes()));
      Prepared->add(Kernels.at(Command.launch().kernel()),
                    std::move(Arguments));
    }
    return Prepared;
  }

  // The host is the device, so a batch is made in place and runs at once.
  size_t depth() const override { return 1; }
  std::span<std::byte> stage() override { return Arenas[abi::INPUT].bytes(); }
  void submit(PreparedList &List) override { List.run(); }
  std::span<const std::byte> collect() override {
    return Arenas[abi::REPORT].bytes();
  }

private:
  std::byte *address(abi::Arena Arena, uint64_t Offset, uint64_t Size) const {
    std::span<std::byte> Bytes = Arenas.at(Arena).bytes();
    checkInArena(Arena, Bytes.size(), Offset, Size);
    return Bytes.data() + Offset;
  }

  ThreadPool Pool;
  std::vector<Pages> Arenas;
  std::vector<Launch> Kernels; ///< Each without its arguments.
};

} // namespace

std::unique_ptr<Device> makeCpuDevice(const abi::Program &Program,
                                      const abi::CpuKernel *Kernels,
                                      unsigned Threads) {
  checkFeatures(Program.cpu(), hostFeatures());
  size_t ScratchBytes = 0;
  for (const abi::Kernel &Kernel : Program.kernels())
    ScratchBytes = std::max<size_t>(ScratchBytes, Kernel.scratch_bytes());
  return std::make_unique<CpuDevice>(
      Program, Kernels, Threads != 0 ? Threads : usableCores(), ScratchBytes);
}

} // namespace ingot::runtime
