/// \file
/// cuBLASLt, loaded at run time.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_BLAS_H
#define INGOT_RUNTIME_ENGINE_CUDA_BLAS_H

#include "runtime/engine/cuda/BlasApi.h"
#include "runtime/engine/cuda/Driver.h"

#include <string>

namespace ingot::runtime::cuda {

template <typename Handle>
using BlasResource = Owned<Handle, Status>;

/// The library, and a handle for the current context.
class Blas final : public Library {
public:
  /// Loads \p Stem.13 or else \p Stem.12, but none that is too new for the
  /// driver. Throws, saying what to do, if that fails.
  explicit Blas(const Driver &Cu, const std::string &Stem = "libcublasLt.so");

  BlasHandle handle() const { return Session.get(); }

  std::string describe(unsigned Code) const override;

  INGOT_CUDA_BLAS_FUNCTIONS(INGOT_LIBRARY_ENTRY)

private:
  static void *load(const Driver &Cu, const std::string &Stem);

  BlasResource<BlasHandle> Session{Destroy};
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_BLAS_H
