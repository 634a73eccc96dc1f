/// \file
/// cuDNN, loaded at run time.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_DNN_H
#define INGOT_RUNTIME_ENGINE_CUDA_DNN_H

#include "runtime/engine/cuda/DnnApi.h"
#include "runtime/engine/cuda/Driver.h"

#include <string>

namespace ingot::runtime::cuda {

template <typename Handle>
using DnnResource = Owned<Handle, dnn::Status>;

/// The library, and a handle for the current context.
class Dnn final : public Library {
public:
  /// Throws, saying what to do, if it cannot be loaded or started.
  explicit Dnn(const Driver &Cu, const std::string &File = "libcudnn.so.9");

  dnn::Handle handle() const { return Session.get(); }

  std::string describe(unsigned Code) const override;

  INGOT_CUDA_DNN_FUNCTIONS(INGOT_LIBRARY_ENTRY)

private:
  DnnResource<dnn::Handle> Session{Destroy};
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_DNN_H
