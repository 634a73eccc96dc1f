#include "compiler/targets/cpu/Costs.h"

#include "compiler/targets/cpu/BlockSizes.h"
#include "compiler/targets/cpu/Templates.h"
#include "runtime/abi/Collectives.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cpu {

/// Generous sizes for the parts of a program: a kernel's code, and the
/// serialized, parsed and prepared forms of the rest.
static constexpr int64_t KernelBytes = 8 << 10, CommandBytes = 384,
                         ArgumentBytes = 96, TensorBytes = 1536;
/// The piece in which a checkpoint passes through the host, and as much again
/// for the stacks, the logs and the buffers that grow a little with a model.
static constexpr int64_t HostBytes = 512 << 10;

/// About how many elements \p Kernel copies into scratch memory.
static double countPacked(const Work &Kernel) {
  RoutineOp Routine = Kernel.Routine;
  if (Routine.getSkeleton() == Skeleton::Attention)
    return Kernel.Flops / (2 * AttentionBlock);
  if (Routine.getSkeleton() != Skeleton::Matmul)
    return 0;
  Operation *Op = *Routine.getOps<Anchor>().begin();
  Value Lhs = Op->getOperand(0), Rhs = Op->getOperand(1);
  int64_t M = shapeOf(Lhs).drop_back().back(), N = shapeOf(Rhs).back();
  int64_t K = shapeOf(Lhs).back();
  // Each matrix on the right of grouped rows meets only its share of them.
  M = llvm::divideCeilSigned(M, rankOf(Rhs) > rankOf(Lhs) ? shapeOf(Rhs).front()
                                                          : 1);
  BlockSize Usual = K <= MostDepth || elementOf(Op->getResult(0)).isF32()
                        ? WideBlock
                        : BlockWithSums;
  return static_cast<double>(countOf(Lhs)) *
             static_cast<double>(llvm::divideCeilSigned(N, Usual.Columns)) +
         static_cast<double>(countOf(Rhs)) *
             static_cast<double>(llvm::divideCeilSigned(M, Usual.Rows));
}

// A CPU overlaps little of its work, so the costs add up.
double estimateSeconds(const Work &Kernel, const Processor &For,
                       unsigned Cores) {
  // Not fitted: the cost of having one more thread join a kernel.
  constexpr double PerThread = 1e-6;
  bool Attends = RoutineOp(Kernel.Routine).getSkeleton() == Skeleton::Attention;
  double Arithmetic =
      Kernel.Flops * (Attends ? PerAttentionFlop : PerMatmulFlop) +
      Kernel.Instructions * PerInstruction;
  double Alone = Arithmetic * 512 / For.VectorBits +
                 countPacked(Kernel) * PerPacked + Kernel.Bytes * PerByte;
  double Threads = std::clamp<double>(std::sqrt(Alone / PerThread), 1, Cores);
  return PerLaunch + Alone / Threads + (Threads - 1) * PerThread;
}

static int64_t countProgram(ModuleOp Module) {
  int64_t Bytes = HostBytes;
  for (Operation &Op : *Module.getBody()) {
    if (isa<RoutineOp>(Op))
      Bytes += KernelBytes;
    if (isa<exec::TensorOp>(Op))
      Bytes += TensorBytes;
    if (auto Space = dyn_cast<exec::ArenaOp>(Op); Space && Space.getData())
      Bytes += 2 * Space.getBytesAttr().getInt();
    if (auto List = dyn_cast<exec::CommandsOp>(Op))
      for (auto Launch : List.getOps<exec::LaunchOp>())
        Bytes += CommandBytes + ArgumentBytes * static_cast<int64_t>(
                                                    Launch.getReads().size() +
                                                    Launch.getWrites().size());
  }
  return Bytes;
}

int64_t roundToPages(int64_t Bytes) {
  return static_cast<int64_t>(
      llvm::alignTo(Bytes, llvm::sys::Process::getPageSizeEstimate()));
}

Target::Overhead measureOverhead(ModuleOp Module, const Processor &For,
                                 unsigned Cores) {
  bool UsesMpi = exec::SettingsOp::of(Module).getReplicas() > 1;
  return {Cores * roundToPages(measureScratch(Module, For)) +
              (UsesMpi ? int64_t{abi::MpiScratchBytes} : 0),
          countProgram(Module)};
}

} // namespace ingot::cpu
