#include "runtime/engine/cuda/Pinned.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/HostLimits.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime::cuda {

Pinned::Pinned(const Driver &Cu, size_t Size, std::string_view Advice)
    : Start(Cu.MemFreeHost), Size(Size) {
  Result Outcome =
      Cu.MemHostAlloc.attempt(Start.out(), std::max<size_t>(Size, 1), 0);
  if (Outcome == Result::OutOfMemory)
    throw Error("out of memory: cannot pin {} bytes of host memory for {}",
                Size, Advice);
  Cu.MemHostAlloc.check(Outcome);
  std::ranges::fill(bytes(), std::byte{0});
}

uint64_t checkHostArena(const abi::Program &Program, unsigned Replicas) {
  uint64_t Bytes = arenaBytes(Program, abi::HOST);
  std::optional<FreeMemory> Free = Bytes == 0 ? std::nullopt : freeMemory();
  if (!Free || Bytes <= Free->Bytes / Replicas)
    return Bytes;
  throw Error(
      "out of host memory: the model offloads {}{}, and {} {} free\n  `ingot "
      "explain --host-memory {}MiB` names the settings that would fit",
      formatBytes(Bytes),
      Replicas == 1
          ? ""
          : fmt::format(" for each of the {} replicas here", Replicas),
      Free->ByCgroup ? "the cgroup's limit leaves" : "this machine has",
      formatBytes(Free->Bytes), Free->Bytes / Replicas >> 20);
}

} // namespace ingot::runtime::cuda
