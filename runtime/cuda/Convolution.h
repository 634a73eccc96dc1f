/// \file
/// A Convolution command as a call to cuDNN.

#ifndef INGOT_RUNTIME_CUDA_CONVOLUTION_H
#define INGOT_RUNTIME_CUDA_CONVOLUTION_H

#include "runtime/abi/program.pb.h"
#include "runtime/cuda/Dnn.h"
#include "runtime/cuda/Memory.h"

#include <optional>

namespace ingot::runtime::cuda {

class Convolution {
public:
  /// Makes the descriptors and chooses the algorithm. Throws if the library has
  /// no deterministic one that fits the planned workspace.
  Convolution(const Dnn &Nn, const Memory &Arenas, const abi::Command &Command);

  void enqueue(Stream Queue) const;

private:
  template <typename Handle>
  struct Operand {
    void *Start;
    DnnResource<Handle> Shape;
  };

  void describe(const abi::Convolution &Work);
  /// The workspace that the present algorithm needs, if the library has it.
  std::optional<size_t> askWorkspace() const;

  const Dnn &Nn;
  abi::Convolution::Part Part;
  Operand<dnn::Tensor> Images, Features;
  Operand<dnn::Filter> Filter;
  DnnResource<dnn::Window> Window;
  Region Workspace;
  /// A gradient has no choice.
  dnn::ForwardAlgorithm Algorithm = dnn::ForwardAlgorithm::Precomputed;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_CUDA_CONVOLUTION_H
