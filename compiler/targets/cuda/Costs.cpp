#include "compiler/targets/cuda/Costs.h"

#include "compiler/targets/cuda/Chips.h"

using namespace ingot::nn;

namespace ingot::cuda {

/// What a good kernel reaches of the data sheet.
static constexpr double Attained = 0.7;
static constexpr double PerLaunch = 3e-6, MemoryLatency = 8e-7;
/// What a thread has on its way from memory at once.
static constexpr double MostBytesInFlight = 128;
/// A multiprocessor's registers hold this many threads of a matmul, and its
/// arithmetic is busy with as many of any kernel.
static constexpr double BusyThreads = 256;

DataSheet DataSheet::of(unsigned Chip) {
  return Chip >= 90 ? DataSheet{"H100", 90, 132, 67e12, 989e12, 3.35e12}
                    : DataSheet{"A100", 80, 108, 19.5e12, 312e12, 2.04e12};
}

double DataSheet::rateIn(Precision Format) const {
  if (Format == Precision::F32)
    return Plain;
  return Format == Precision::TF32 ? Tensor / 2 : Tensor;
}

Target::Estimate estimate(const Work &Kernel, const DataSheet &Card,
                          Precision Format) {
  Skeleton Kind = RoutineOp(Kernel.Routine).getSkeleton();
  bool IsTiled = llvm::is_contained(
      {Skeleton::Library, Skeleton::Matmul, Skeleton::Attention}, Kind);
  double Busy = Card.Multiprocessors * BusyThreads;
  double Most = Card.Multiprocessors *
                static_cast<double>(Multiprocessor::of(Card.Chip).Threads);
  double Resident = std::min(Kernel.Lanes, IsTiled ? Busy : Most);

  double Rate =
      Kernel.Narrow
          ? Card.Tensor
          : Card.rateIn(Format == Precision::TF32 ? Format : Precision::F32);
  double Computing =
      (Kernel.Flops / Rate + 2 * Kernel.Instructions / Card.Plain) / Attained *
      std::max(1.0, Busy / Resident);
  // Too few threads cannot ask for enough to hide the wait for it.
  double Moving =
      std::max(Kernel.Bytes / Card.Bandwidth / Attained,
               MemoryLatency * Kernel.Bytes / (Resident * MostBytesInFlight));
  return {PerLaunch + std::max(Computing, Moving), Resident / Most};
}

} // namespace ingot::cuda
