/// \file
/// How long a GPU takes for a kernel, on paper.

#ifndef INGOT_COMPILER_TARGETS_CUDA_COSTS_H
#define INGOT_COMPILER_TARGETS_CUDA_COSTS_H

#include "compiler/targets/Target.h"

namespace ingot::cuda {

/// The data sheet of an A100 or, from sm_90 on, an H100. Rates are per second.
struct DataSheet {
  static DataSheet of(unsigned Chip);

  /// The FLOPs of a matmul.
  double rateIn(nn::Precision Format) const;

  llvm::StringRef Name;
  unsigned Chip;
  double Multiprocessors, Plain, Tensor, Bandwidth;
};

Target::Estimate estimate(const Work &Kernel, const DataSheet &Card,
                          nn::Precision Format);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_COSTS_H
