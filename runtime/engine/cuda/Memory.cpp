#include "runtime/engine/cuda/Memory.h"

#include "runtime/abi/Collectives.h"
#include "runtime/abi/Kernel.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Shortage.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime::cuda {

/// More than any GPU has, and little enough for sums not to overflow.
static constexpr uint64_t Unobtainable = uint64_t{1} << 60;

Memory::Memory(const Driver &Cu, const Gpu &Card, const abi::Program &Program)
    : Block(Cu.MemFree) {
  for (size_t I = 0; I < Regions.size(); ++I) {
    abi::Arena Arena =
        I < abi::Arena_ARRAYSIZE ? static_cast<abi::Arena>(I) : abi::INPUT;
    if (Arena == abi::HOST)
      continue;
    uint64_t Bytes = std::min(arenaBytes(Program, Arena), Unobtainable);
    Regions[I] = {Total, Bytes};
    // An empty region gets an address of its own too.
    Total += (Bytes / abi::ArenaAlignment + 1) * abi::ArenaAlignment;
  }

  size_t Free = 0;
  size_t Installed = 0;
  Cu.MemGetInfo(&Free, &Installed);
  // The driver may also refuse what seems to fit.
  Result Outcome = Total > Free ? Result::OutOfMemory
                                : Cu.MemAlloc.attempt(Block.out(), Total);
  if (Outcome == Result::OutOfMemory) {
    uint64_t Landings = Total - landing(0).Start;
    // A budget also counts NCCL's buffers, which are taken already.
    uint64_t Room =
        Free + (replicaCount(Program) > 1 ? abi::NcclBufferBytes : 0);
    throw Error("out of GPU memory: the model needs {}, and {} has {} free of "
                "{}{}\n  or lower the batch size, stop other programs that use "
                "the GPU, or choose another with CUDA_VISIBLE_DEVICES",
                formatBytes(Total), Card.title(), formatBytes(Free),
                formatBytes(Installed),
                adviseOnShortage(Program, Room - std::min(Room, Landings)));
  }
  Cu.MemAlloc.check(Outcome);
  for (Region &Next : Regions)
    Next.Start += Block.get();
}

Address Memory::locate(abi::Arena Arena, uint64_t Offset,
                       uint64_t Bytes) const {
  checkInArena(Arena, arena(Arena).Bytes, Offset, Bytes);
  return arena(Arena).Start + Offset;
}

Region Memory::workspace(const abi::Slice &Slice) const {
  constexpr uint64_t Alignment = 256;
  Address Start = locate(Slice);
  uint64_t Skipped = -Start % Alignment;
  if (Slice.bytes() <= Skipped)
    return {};
  return {Start + Skipped, Slice.bytes() - Skipped};
}

} // namespace ingot::runtime::cuda
