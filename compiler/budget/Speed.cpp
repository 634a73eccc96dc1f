#include "compiler/budget/Speed.h"

using namespace ingot::nn;

namespace ingot {

/// A CPU overlaps little of its work, so the costs add up. They are seconds of
/// one core with 256-bit vectors, fitted to steps on an AMD Zen 3.
static double estimateForCpu(const Work &Kernel, const Machine &Target) {
  constexpr double PerFlop = 1.2e-11, PerPacked = 3e-10, PerInstruction = 3e-11,
                   PerByte = 7e-11, PerLaunch = 1e-6;
  // Less work than this keeps no further core busy.
  constexpr double LeastShare = 1e-5;
  double Alone =
      (Kernel.Flops * PerFlop + Kernel.Instructions * PerInstruction) * 256 /
          Target.VectorBits +
      Kernel.Packed * PerPacked + Kernel.Bytes * PerByte;
  return PerLaunch +
         Alone / std::clamp<double>(Alone / LeastShare, 1, Target.Cores);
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
