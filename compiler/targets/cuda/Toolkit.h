/// \file
/// The two parts of the CUDA toolkit that building a model needs.

#ifndef INGOT_COMPILER_TARGETS_CUDA_TOOLKIT_H
#define INGOT_COMPILER_TARGETS_CUDA_TOOLKIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot::cuda {

struct Toolkit {
  /// Takes CUDA_HOME or CUDA_PATH if one is set. Otherwise looks beside the
  /// `ptxas` on the PATH, and then in /usr/local/cuda.
  static llvm::Expected<Toolkit> find();

  /// Whether this `ptxas` can assemble for \p Chip.
  bool knows(unsigned Chip) const;

  /// The cubin of \p Ptx for each of \p Chips, 90 meaning sm_90. They are made
  /// side by side.
  llvm::Expected<std::vector<std::string>>
  assemble(llvm::StringRef Ptx, llvm::ArrayRef<unsigned> Chips) const;

  std::string Ptxas, Libdevice;
};

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_TOOLKIT_H
