#include "compiler/budget/Speed.h"

using namespace ingot::nn;

namespace ingot {

/// A CPU overlaps little of its work, so the costs add up. They are seconds of
/// one core with 512-bit vectors, fitted to steps of GPTs and an MLP at several
/// micro-batches on an AMD Zen 5.
static double estimateForCpu(const Work &Kernel, const Machine &Target) {
  constexpr double PerProductFlop = 5.9e-12, PerAttentionFlop = 1e-11,
                   PerInstruction = 4e-12, PerPacked = 8e-11, PerByte = 5e-12,
                   PerLaunch = 3e-8;
  // Not fitted: the cost of having one more thread join a kernel.
  constexpr double PerThread = 1e-6;
  bool Attends = RoutineOp(Kernel.Routine).getSkeleton() == Skeleton::Attention;
  double Arithmetic =
      Kernel.Flops * (Attends ? PerAttentionFlop : PerProductFlop) +
      Kernel.Instructions * PerInstruction;
  double Alone = Arithmetic * 512 / Target.VectorBits +
                 Kernel.Packed * PerPacked + Kernel.Bytes * PerByte;
  double Threads =
      std::clamp<double>(std::sqrt(Alone / PerThread), 1, Target.Cores);
  return PerLaunch + Alone / Threads + (Threads - 1) * PerThread;
}

/// A roofline at about 70% of the data sheet of an A100 or, from sm_90 on, an
/// H100.
static double estimateForGpu(const Work &Kernel, const Machine &Target,
                             Precision Products) {
  bool Hopper = Target.Chip >= 90;
  double Plain = Hopper ? 47e12 : 14e12, Tensor = Hopper ? 690e12 : 220e12;
  double Bandwidth = Hopper ? 2.4e12 : 1.4e12;
  constexpr double PerLaunch = 3e-6;
  double Rate = Products == Precision::TF32 ? Tensor / 2 : Plain;
  return PerLaunch + std::max(Kernel.Flops / (Kernel.Narrow ? Tensor : Rate) +
                                  2 * Kernel.Instructions / Plain,
                              Kernel.Bytes / Bandwidth);
}

double estimateSeconds(const Work &Kernel, const Machine &Target,
                       Precision Products) {
  return Target.Chip ? estimateForGpu(Kernel, Target, Products)
                     : estimateForCpu(Kernel, Target);
}

} // namespace ingot
