#include "runtime/engine/cuda/Ceiling.h"

#include "runtime/engine/core/Program.h"
#include "runtime/engine/cuda/Gemm.h"
#include "runtime/engine/cuda/Memory.h"

#include <cmath>
#include <functional>
#include <map>

namespace ingot::runtime::cuda {

/// Work grows until it takes this long, which dwarfs the cost of a launch.
static constexpr double EnoughMilliseconds = 1;

std::optional<abi::Gemm> findMainGemm(const abi::Program &Program) {
  std::map<std::pair<abi::ElementType, bool>, double> Flops;
  for (const abi::Command *Command : allCommands(Program))
    if (Command->has_gemm() && Command->has_work())
      Flops[{Command->gemm().type(), Command->gemm().tf32()}] +=
          Command->work().flops();
  if (Flops.empty())
    return std::nullopt;
  auto Most = std::ranges::max_element(
      Flops, {}, [](const auto &Each) { return Each.second; });
  abi::Gemm Main;
  Main.set_type(Most->first.first);
  Main.set_tf32(Most->first.second);
  return Main;
}

/// A temporary arena of \p Bytes, if that leaves as much again free.
static std::optional<Memory> allocate(const Driver &Cu, const Gpu &Card,
                                      uint64_t Bytes, Stream Queue) {
  constexpr uint64_t Granule = uint64_t{2} << 20;
  size_t Free = 0;
  size_t Installed = 0;
  Cu.MemGetInfo(&Free, &Installed);
  if (Bytes + Granule > Free / 2)
    return std::nullopt;
  abi::Program Layout;
  Layout.mutable_arena_bytes()->Resize(abi::Arena_ARRAYSIZE, 0);
  Layout.set_arena_bytes(abi::TEMPORARY, Bytes);
  std::optional<Memory> Made(std::in_place, Cu, Card, Layout);
  // An ordinary number in every float type.
  Cu.MemsetAsync(Made->arena(abi::TEMPORARY).Start, 0x3c, Bytes, Queue);
  return Made;
}

/// The first run may load code, and the GPU's clocks take a while to rise.
static double leastMilliseconds(const Driver &Cu, Stream Queue,
                                const std::function<void()> &Enqueue) {
  constexpr int Runs = 8;
  Resource<Event> Start = Cu.makeTimedEvent();
  Resource<Event> End = Cu.makeTimedEvent();
  double Least = INFINITY;
  for (int Run = 0; Run < Runs; ++Run) {
    Cu.EventRecord(Start.get(), Queue);
    Enqueue();
    Cu.EventRecord(End.get(), Queue);
    Cu.EventSynchronize(End.get());
    Least = std::min(Least, Cu.millisecondsBetween(Start.get(), End.get()));
  }
  return Least;
}

static abi::Command makeSquare(const abi::Gemm &Like, int64_t Size) {
  abi::Command Command;
  Command.set_location("the profiler's measurement");
  abi::Gemm &Gemm = *Command.mutable_gemm() = Like;
  Gemm.set_batch(1);
  Gemm.set_m(Size);
  Gemm.set_n(Size);
  Gemm.set_k(Size);
  Gemm.mutable_lhs()->set_leading(Size);
  Gemm.mutable_rhs()->set_leading(Size);
  // As in a linear layer, which is the layout that tensor cores like best.
  Gemm.mutable_rhs()->set_transposed(true);
  uint64_t Bytes = Size * Size * sizeOf(typeOf(Gemm));
  uint64_t Offset = 0;
  for (abi::Slice *Slice : {Gemm.mutable_lhs()->mutable_slice(),
                            Gemm.mutable_rhs()->mutable_slice(),
                            Gemm.mutable_result(), Gemm.mutable_workspace()}) {
    Slice->set_arena(abi::TEMPORARY);
    Slice->set_offset(std::exchange(Offset, Offset + Bytes));
    Slice->set_bytes(Bytes);
  }
  return Command;
}

double measureFlops(const Driver &Cu, const Gpu &Card, const Blas &Lt,
                    const abi::Gemm &Like, Stream Queue) {
  double Best = 0;
  double Time = 0;
  for (int64_t Size = 64; Size <= 8192 && Time < EnoughMilliseconds;
       Size *= 2) {
    abi::Command Command = makeSquare(Like, Size);
    const abi::Slice &Last = Command.gemm().workspace();
    std::optional<Memory> Own =
        allocate(Cu, Card, Last.offset() + Last.bytes(), Queue);
    if (!Own)
      return 0;
    GemmCall Square(Lt, *Own, Command);
    if (Square.enqueue(Queue) == Taken::Nothing)
      return Best;
    Time = leastMilliseconds(Cu, Queue, [&] { Square.enqueue(Queue); });
    Best = std::max(Best, 2e3 * std::pow(Size, 3) / Time);
  }
  return Best;
}

// Only the last size counts, since the first ones fit in the cache.
double measureTraffic(const Driver &Cu, const Gpu &Card, Stream Queue) {
  constexpr uint64_t BeyondCache = uint64_t{128} << 20;
  double Rate = 0;
  double Time = 0;
  for (uint64_t Bytes = 1 << 19;
       Bytes <= 4 * BeyondCache && Time < EnoughMilliseconds; Bytes *= 4) {
    std::optional<Memory> Own = allocate(Cu, Card, 2 * Bytes, Queue);
    if (!Own)
      return Bytes > BeyondCache ? Rate : 0;
    Address Start = Own->arena(abi::TEMPORARY).Start;
    Time = leastMilliseconds(Cu, Queue, [&] {
      Cu.MemcpyDtoDAsync(Start + Bytes, Start, Bytes, Queue);
    });
    Rate = 2e3 * static_cast<double>(Bytes) / Time;
  }
  return Rate;
}

} // namespace ingot::runtime::cuda
