/// \file
/// The two parts of the CUDA toolkit that building a model needs.

#ifndef INGOT_COMPILER_CODEGEN_CUDA_TOOLKIT_H
#define INGOT_COMPILER_CODEGEN_CUDA_TOOLKIT_H

#include "llvm/Support/Error.h"

#include <string>

namespace ingot::cuda {

struct Toolkit {
  /// Takes CUDA_HOME or CUDA_PATH if one is set. Otherwise looks beside the
  /// `ptxas` on the PATH, and then in /usr/local/cuda.
  static llvm::Expected<Toolkit> find();

  /// The cubin of \p Ptx for \p Chip, 90 meaning sm_90.
  llvm::Expected<std::string> assemble(llvm::StringRef Ptx,
                                       unsigned Chip) const;

  std::string Ptxas, Libdevice;
};

} // namespace ingot::cuda

#endif // INGOT_COMPILER_CODEGEN_CUDA_TOOLKIT_H
