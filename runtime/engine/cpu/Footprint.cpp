#include "runtime/engine/cpu/Footprint.h"

#include "runtime/abi/Collectives.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Shortage.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime {

/// Code, libraries and buffers, which a budget leaves out.
static constexpr uint64_t ProcessBytes = uint64_t{48} << 20;
/// More than any machine has, and little enough for sums not to overflow.
static constexpr uint64_t Unobtainable = uint64_t{1} << 50;

uint64_t scratchBytes(const abi::Program &Program) {
  uint64_t Most = 0;
  for (const abi::Kernel &Kernel : Program.kernels())
    Most = std::max(Most, Kernel.scratch_bytes());
  return Most;
}

/// All that a budget counts but the threads' scratch.
static uint64_t fixedBytes(const abi::Program &Program) {
  uint64_t Sum = replicaCount(Program) > 1 ? abi::MpiScratchBytes : 0;
  for (uint64_t Bytes : Program.arena_bytes())
    Sum += std::min(Bytes, Unobtainable);
  return Sum;
}

static uint64_t threadBytes(const abi::Program &Program) {
  return std::min(scratchBytes(Program), Unobtainable);
}

unsigned threadsWithinBudget(const abi::Program &Program, unsigned Cores) {
  uint64_t Budget = Program.recipe().memory();
  if (Budget == 0 || scratchBytes(Program) == 0)
    return Cores;
  uint64_t Room = Budget - std::min(Budget, fixedBytes(Program));
  return std::clamp<uint64_t>(Room / threadBytes(Program), 1, Cores);
}

void checkFits(const abi::Program &Program, unsigned Threads, unsigned Replicas,
               const FreeMemory &Free) {
  uint64_t Needed =
      fixedBytes(Program) + Threads * threadBytes(Program) + ProcessBytes;
  uint64_t Share = Free.Bytes / Replicas;
  if (Needed <= Share)
    return;
  throw Error("out of memory: the model needs {}{}, and {} {} free{}",
              formatBytes(Needed),
              Replicas == 1
                  ? ""
                  : fmt::format(" for each of the {} replicas here", Replicas),
              Free.ByCgroup ? "the cgroup's limit leaves" : "this machine has",
              formatBytes(Free.Bytes),
              adviseOnShortage(Program, Share - std::min(Share, ProcessBytes)));
}

} // namespace ingot::runtime
