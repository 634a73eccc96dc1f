/// \file
/// NCCL, loaded at run time.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_NCCL_H
#define INGOT_RUNTIME_ENGINE_CUDA_NCCL_H

#include "runtime/engine/cuda/NcclApi.h"
#include "runtime/support/Library.h"

#include <string>

namespace ingot::runtime::cuda {

class Nccl final : public Library {
public:
  /// Throws, saying what to do, if \p File cannot be loaded.
  explicit Nccl(const std::string &File = "libnccl.so.2");

  /// 22809 for 2.28.9.
  int version() const;

  /// With the cause that the library last logged, and then Advice.
  std::string describe(unsigned Code) const override;

  /// What the caller knows of a likely cause of any failure.
  std::string Advice;

  INGOT_NCCL_FUNCTIONS(INGOT_LIBRARY_ENTRY)
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_NCCL_H
